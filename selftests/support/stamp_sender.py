#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A STAMP sender that is scapy's and the kernel's, not ours.

    stamp_sender.py ADDRESS answered|silent
"""
import socket
import struct
import sys
import time

from scapy.contrib.stamp import (
    ErrorEstimate,
    STAMPSessionReflectorTestUnauthenticated as Reply,
    STAMPSessionSenderTestUnauthenticated as Request,
    STAMPTestTLV as Tlv,
)
from scapy.layers.inet import UDP

NTP_EPOCH = 2208988800
UNRECOGNISED = 0x80  # scapy's names for the flags are reversed.
address, expected = sys.argv[1:]
ipv6 = ":" in address
sender = socket.socket(socket.AF_INET6 if ipv6 else socket.AF_INET, socket.SOCK_DGRAM)
level = socket.IPPROTO_IPV6 if ipv6 else socket.IPPROTO_IP
sender.setsockopt(level, socket.IPV6_UNICAST_HOPS if ipv6 else socket.IP_TTL, 77)
sender.setsockopt(level, socket.IPV6_TCLASS if ipv6 else socket.IP_TOS, 26 << 2 | 2)
sender.setsockopt(level, socket.IPV6_RECVTCLASS if ipv6 else socket.IP_RECVTOS, 1)
sender.settimeout(20 if expected == "answered" else 0.3)


def exchange(request):
    """Returns the reply's bytes and DSCP. The kernel has checked its checksums."""
    sender.sendto(bytes(request), (address, 862))
    data, control, _, origin = sender.recvmsg(10000, 100)
    assert origin[:2] == (address, 862) and len(data) == len(request), (origin, len(data))
    return data, control[0][2][0] >> 2


def decode(data):
    # scapy takes the TLVs' length from UDP.
    return Reply(data, _parent=UDP(len=8 + len(data)))


def stays_silent(request):
    sender.settimeout(0.3)
    try:
        exchange(request)
    except socket.timeout:
        return True
    return False


if expected == "silent":
    sys.exit(0 if stays_silent(Request(seq=1, ssid=9)) else "it answered")

for number, seq in enumerate((100, 102, 107)):
    before = time.time() + NTP_EPOCH
    request = Request(seq=seq, ssid=9, ts=before, err_estimate=ErrorEstimate(scale=3, multiplier=5))
    data, dscp = exchange(request)
    reply = decode(data)
    echoed = (reply.seq, reply.seq_sender, reply.ssid, reply.ttl_sender, dscp)
    assert echoed == (number, seq, 9, 76, 26), reply.show(dump=True)
    assert data[28:38] == bytes(request)[4:14]
    received, sent = (struct.unpack("!Q", data[at:at + 8])[0] / 2**32 for at in (16, 4))
    after = time.time() + NTP_EPOCH
    assert before - 0.01 <= received <= sent <= after + 0.01, (before, received, sent, after)

data, _ = exchange(Request(seq=1, ssid=10, err_estimate=ErrorEstimate(Z=1)))
seconds, nanoseconds = struct.unpack("!II", data[16:24])
assert decode(data).err_estimate.Z == 1
assert nanoseconds < 10**9 and abs(seconds - 37 - time.time()) < 20

tlvs = [Tlv(flags=UNRECOGNISED, type=4, len=4, value=struct.pack("!I", 46 << 26)),
        Tlv(flags=UNRECOGNISED, type=1, len=1001, value=b"p" * 1001),
        Tlv(flags=UNRECOGNISED, type=5, len=12, value=bytes(12))]
data, dscp = exchange(Request(seq=2, ssid=10, tlv_objects=tlvs))
answers = [(int(tlv.flags), tlv.type, tlv.value) for tlv in decode(data).tlv_objects]
assert answers == [
    (0, 4, struct.pack("!I", 46 << 26 | 26 << 20 | 2 << 18)),
    (0, 1, b"p" * 1001),
    (UNRECOGNISED, 5, bytes(12)),
], answers
assert dscp == 46
assert stays_silent(data), "it answered its own reply"
