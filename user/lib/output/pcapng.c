// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* libpcap reads pcapng but cannot write it. Blocks are in our byte order, as the format allows. */
#include "user/lib/output/pcapng.h"

#include <fcntl.h>
#include <string.h>

#define BLOCK_SECTION 0x0a0d0d0a
#define BLOCK_INTERFACE 1
#define BLOCK_PACKET 6
#define BYTE_ORDER_MAGIC 0x1a2b3c4d
#define OPTION_END 0
#define OPTION_COMMENT 1
#define OPTION_INTERFACE_NAME 2
#define OPTION_APPLICATION 4
#define OPTION_RESOLUTION 9
#define LINKTYPE_ETHERNET 1
#define NANOSECONDS 9

#define RESERVE_BYTES 16384

struct block {
	uint8_t bytes[FP_SAMPLE_BYTES + 128];
	uint32_t len;
};

static void put(struct block *block, const void *data, size_t len)
{
	memcpy(block->bytes + block->len, data, len);
	block->len += DIV_ROUND_UP(len, 4) * 4;
}

static void put_word(struct block *block, uint32_t word)
{
	put(block, &word, sizeof(word));
}

static void put_halves(struct block *block, uint16_t first, uint16_t second)
{
	put(block, (uint16_t[]){ first, second }, sizeof(uint32_t));
}

static void put_option(struct block *block, uint16_t code, const void *value, size_t len)
{
	put_halves(block, code, len);
	put(block, value, len);
}

/*
 * Only a write that the file has room for, so that a full disk leaves a capture that can be read.
 */
static void write_block(struct pcapng *file, uint32_t type, const struct block *body)
{
	uint32_t head[] = { type, body->len + 3 * sizeof(uint32_t) };

	while (!file->error && file->reserved < file->written + head[1]) {
		if (fallocate(fileno(file->out), FALLOC_FL_KEEP_SIZE, (off_t)file->reserved,
			      RESERVE_BYTES) &&
		    (errno == ENOSPC || errno == EDQUOT))
			file->error = errno;
		file->reserved += RESERVE_BYTES;
	}
	if (file->error)
		return;
	fwrite(head, sizeof(head), 1, file->out);
	fwrite(body->bytes, body->len, 1, file->out);
	fwrite(&head[1], sizeof(head[1]), 1, file->out);
	file->written += head[1];
}

static uint32_t describe_interface(struct pcapng *file, const char *name)
{
	static const char comment[] = "RoCEv2 headers, sampled";
	struct block block = {};

	put_halves(&block, LINKTYPE_ETHERNET, 0);
	put_word(&block, FP_SAMPLE_BYTES);
	put_option(&block, OPTION_INTERFACE_NAME, name, strnlen(name, FP_IFNAME_LEN));
	put_option(&block, OPTION_COMMENT, comment, strlen(comment));
	put_option(&block, OPTION_RESOLUTION, &(uint8_t){ NANOSECONDS }, 1);
	put_halves(&block, OPTION_END, 0);
	write_block(file, BLOCK_INTERFACE, &block);
	return file->interfaces++;
}

int pcapng_open(struct pcapng *file, const char *path)
{
	static const char application[] = "fabprobe " FABPROBE_VERSION;
	/* Headers may carry remote keys and payload, so a new file is for its owner alone. */
	int fd = strcmp(path, "-") != 0 ?
			 open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) :
			 dup(STDOUT_FILENO);
	struct block block = {};

	*file = (struct pcapng){ .out = fd < 0 ? NULL : fdopen(fd, "w"), .path = path };
	if (!file->out)
		return fail_errno("cannot write %s", path);
	put_word(&block, BYTE_ORDER_MAGIC);
	put_halves(&block, 1, 0);
	put(&block, &(int64_t){ -1 }, sizeof(int64_t));
	put_option(&block, OPTION_APPLICATION, application, strlen(application));
	put_halves(&block, OPTION_END, 0);
	write_block(file, BLOCK_SECTION, &block);
	return 0;
}

uint32_t pcapng_interface(struct pcapng *file, uint32_t port, const char *name)
{
	uint32_t *interface = &file->interface_of[MIN(port, FP_MAX_PORTS)];

	if (!*interface)
		*interface = describe_interface(file, name) + 1;
	return *interface - 1;
}

void pcapng_add(struct pcapng *file, const struct fp_sample *sample, const char *port_name,
		uint64_t wall_ns)
{
	uint32_t captured = MIN(sample->captured, FP_SAMPLE_BYTES);
	struct block block = {};

	put_word(&block, pcapng_interface(file, sample->record.port, port_name));
	put_word(&block, wall_ns >> 32);
	put_word(&block, wall_ns);
	put_word(&block, captured);
	put_word(&block, sample->frame_len);
	put(&block, sample->data, captured);
	write_block(file, BLOCK_PACKET, &block);
}

int pcapng_flush(struct pcapng *file)
{
	if (fflush(file->out) || ferror(file->out))
		return fail_errno("cannot write %s", file->path);
	return file->error ?
		       fail_system(-file->error, "cannot write %s: %s; what it has so far is whole",
				   file->path, strerror(file->error)) :
		       0;
}

void pcapng_close(struct pcapng *file)
{
	if (file->out)
		fclose(TAKE(file->out, NULL));
}
