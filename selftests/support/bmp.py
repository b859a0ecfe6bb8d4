#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Writes the bytes of a Python expression over the functions below: BMP, or a capture of it."""
import ipaddress
import os
import random
import struct
import sys

START = 1798000000
OWN_AS = 65000
random.seed(os.environ.get("FABPROBE_SEED", "1"))


def packed(address):
    return ipaddress.ip_address(address).packed


def counted(width, data):
    return len(data).to_bytes(width, "big") + data


def message(kind, body, version=3):
    return struct.pack("!BIB", version, 6 + len(body), kind) + body


def bgp(kind, body):
    return b"\xff" * 16 + struct.pack("!HB", 19 + len(body), kind) + body


def attribute(kind, value):
    return bytes([0x90 if kind > 8 else 0x50, kind]) + counted(2, value)


def bgp_open(asn, bgp_id, name, path_ids):
    capabilities = b"\x41" + counted(1, struct.pack("!I", asn))
    if name:
        capabilities += b"\x49" + counted(1, counted(1, name.encode("latin-1")) + b"\0")
    if path_ids:
        capabilities += b"\x45\x04\x00\x01\x01\x03"
    fixed = struct.pack("!BHH", 4, 23456, 90) + packed(bgp_id)
    return bgp(1, fixed + counted(1, b"\x02" + counted(1, capabilities)))


def init(name, description=b"a test"):
    name = name.encode("latin-1")
    return message(4, b"\0\1" + counted(2, description) + b"\0\2" + counted(2, name))


def nlri(prefix, before=b""):
    """`before` is the labels and the RD."""
    network = ipaddress.ip_network(prefix)
    bits = network.prefixlen
    address = network.network_address.packed[:(bits + 7) // 8]
    return bytes([bits + 8 * len(before)]) + before + address


def evpn(kind, prefix, mac=b"\2\0\0\0\0\1", label=b"\0\0\x64"):
    network = ipaddress.ip_network(prefix)
    address = bytes([network.prefixlen]) + network.network_address.packed
    rest = b"\x30" + mac + address if kind == 2 else address + bytes(len(address) - 1)
    return bytes([kind]) + counted(1, b"\0\0\0\1\0\0\0\7" + bytes(14) + rest + label)


class Peer:
    """`at` is in seconds from START. Routes are prefixes, or bytes that are already encoded."""

    def __init__(self, address, name=None, asn=OWN_AS, flags=0, path_ids=False,
                 bgp_id="10.254.0.1"):
        self.address, self.name, self.asn = address, name, asn
        self.flags, self.path_ids = flags | (0x80 if ":" in address else 0), path_ids
        self.id = bgp_id if ":" in address else address

    def about(self, kind, at, body):
        header = bytes([0, self.flags]) + bytes(8) + packed(self.address).rjust(16, b"\0")
        header += struct.pack("!I4sII", self.asn, packed(self.id), START + at, 0)
        return message(kind, header + body)

    def up(self, at=0, port=0x8000):
        opens = bgp_open(OWN_AS, "10.255.0.99", None, self.path_ids)
        opens += bgp_open(self.asn, self.id, self.name, self.path_ids)
        return self.about(3, at, bytes(16) + struct.pack("!HH", 179, port) + opens)

    def down(self, at=0, why=b"\1" + bgp(3, b"\4\0")):
        return self.about(2, at, why)

    def update(self, at, withdrawn, attributes, routes):
        return self.about(0, at, bgp(2, counted(2, withdrawn) + counted(2, attributes) + routes))

    def announce(self, *routes, at=0, hop=None, path=(), family=None, originator=None):
        routes = b"".join(r if isinstance(r, bytes) else nlri(r) for r in routes)
        hops = struct.pack(f"!BB{len(path)}I", 2, len(path), *path) if path else b""
        attributes = attribute(1, b"\0") + attribute(2, hops)
        attributes += attribute(9, packed(originator)) if originator else b""
        hop = packed(hop or self.address)
        if not family:
            return self.update(at, b"", attributes + attribute(3, hop), routes)
        hop = counted(1, bytes(8 if family[1] == 128 else 0) + hop)
        reach = attribute(14, struct.pack("!HB", *family) + hop + b"\0" + routes)
        return self.update(at, b"", attributes + reach, b"")

    def withdraw(self, *routes, at=0, family=None):
        routes = b"".join(r if isinstance(r, bytes) else nlri(r) for r in routes)
        if not family:
            return self.update(at, routes, b"", b"")
        return self.update(at, b"", attribute(15, struct.pack("!HB", *family) + routes), b"")


def segments(data, size=1000, first=0xFFFFF000, port=40000, fin=False):
    """With a SYN in front. The sequence numbers wrap."""
    def segment(offset, flags, payload):
        sequence = (first + offset) % 2**32
        return struct.pack("!HHIIBBHI", port, 5000, sequence, 0, 0x50, flags, 1, 0) + payload

    middle = [segment(i, 0x10, data[i:i + size]) for i in range(0, len(data), size)]
    return [segment(-1, 2, b"")] + middle + [segment(len(data), 0x11, b"")] * fin


def pcap(tcp, ipv6=False):
    out = struct.pack("<IHHQII", 0xA1B2C3D4, 2, 4, 0, 262144, 1)
    for each in tcp:
        if ipv6:
            ip = b"\x81\0\0\7\x86\xdd" + struct.pack("!IHBB", 6 << 28, len(each), 6, 64)
            ip += packed("2001:db8::1") + packed("2001:db8::2")
        else:
            ip = b"\x08\0" + struct.pack("!HHIBBH", 0x4500, 20 + len(each), 0, 64, 6, 0)
            ip += packed("192.0.2.1") + packed("192.0.2.2")
        frame = (bytes(12) + ip + each).ljust(60, b"\0")
        out += struct.pack("<4I", START, 0, len(frame), len(frame)) + frame
    return out


def shuffled(items):
    return random.sample(items, len(items))


def many(count):
    """A reflector's session with leaf1, and a message for each of its routes."""
    routes = (leaf1.announce(f"10.1.{i >> 8}.{i & 255}") for i in range(count))
    return init("rr") + leaf1.up() + b"".join(routes)


leaf1, leaf2 = Peer("10.255.0.1", "leaf1"), Peer("10.255.0.2", "leaf2")
spine1 = Peer("10.111.0.0", "spine1", 65100)
both = init("rr") + leaf1.up() + leaf2.up()

if __name__ == "__main__":
    sys.stdout.buffer.write(eval(f"({sys.argv[1]})"))
