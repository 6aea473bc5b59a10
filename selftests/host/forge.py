# SPDX-License-Identifier: GPL-2.0
"""Writes recordings from Documentation/recording-format.rst alone, with no code of the library.

forge.py KIND [ARGUMENT] > FILE, where KIND is one of the functions named make_*.
"""
import collections
import ctypes
import os
import random
import re
import struct
import sys

with open(os.path.join(os.path.dirname(__file__), "../../kmod/uapi/linux/iospan.h")) as header:
    NUMBER = {name: i + 1 for i, name in enumerate(re.findall(r"^\tIOSPAN_A_(\w+)", header.read(), re.M))}
WIDE = re.compile(r"ID|INODE|OFFSET|BYTES|RESULT|SECTOR|CALLS|ERRORS|RETAINED|.*_NS|.*SPAN_ID")
NOTES, RECORDS, EVENTS, DATA, END = range(1, 6)
STAGES = ["vfs", "vfs.cpu", "cache", "cache.cpu", "cache.dirty", "fs", "fs.cpu", "fs.journal",
          "fs.journal.start", "fs.journal.commit", "device", "device.write", "call", "unattributed"]
START, MS = 10**11, 10**6
NAMES = [b'quote"and,comma', b"new\nline\r", b"\x1b[31mred\x07\xc2\x9b", b"</script><img src=x onerror=alert(1)>",
         b"=cmd|' /C calc'!A0", b"bad\xff\xfeutf8", b"semi;colon 12", "caf\u00e9".encode(), b"<!--<script>"]
zstd = ctypes.CDLL("libzstd.so.1")
zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
context = ctypes.c_void_p(zstd.ZSTD_createCCtx())
zstd.ZSTD_CCtx_setParameter(context, 201, 1)  # ZSTD_c_checksumFlag
out = sys.stdout.buffer


def attribute(kind, payload):
    return struct.pack("HH", 4 + len(payload), kind) + payload + bytes(-len(payload) % 4)


def fields(**values):
    """A list repeats, a dict nests, and a pair is an amount of a stage."""
    def encode(name, value):
        if isinstance(value, list):
            return b"".join(encode(name, item) for item in value)
        if isinstance(value, dict):
            value = fields(**value)
        elif isinstance(value, tuple) and len(value) == 3:
            value = struct.pack("QQQ", *value)
        elif isinstance(value, tuple):
            value = struct.pack("=IQ", STAGES.index(value[0]) if value[0] in STAGES else value[0], value[1])
        elif isinstance(value, int):
            value = struct.pack("q" if WIDE.fullmatch(name) else "I", value)
        elif name != "TRACE_ID":
            value = (value.encode() if isinstance(value, str) else value) + b"\0"
        return attribute(NUMBER[name], value)
    return b"".join(encode(name, value) for name, value in values.items())


def checked(header):
    check = 0x811c9dc5
    for byte in header:
        check = (check ^ byte) * 0x01000193 & 0xffffffff
    return header + struct.pack("I", check)


def compress(content):
    frame = ctypes.create_string_buffer(len(content) + 4096)
    size = zstd.ZSTD_compress2(context, frame, ctypes.c_size_t(len(frame)), content, ctypes.c_size_t(len(content)))
    return frame.raw[:size]


class Recording:
    def __init__(self, version=(1, 0), slower=0, facts=None, notes=b""):
        self.sequence, self.slower, self.retained = 0, slower, 0
        self.bands = collections.defaultdict(collections.Counter)
        self.longest = 0
        out.write(checked(struct.pack("II8sHH", 0x184d2a5a, 16, b"iospan\r\n", *version)))
        for i, name in enumerate(STAGES):
            parent = {"PARENT": name.rpartition(".")[0]} if "." in name else {}
            notes += attribute(1, fields(ID=i, NAME=name, **parent, SUMMARY="being in " + name,
                                         ADVICE="less of it", CLOCKS=3))
        for name, value in {"kernel.release": "6.1.0", "vm.dirty_ratio": "20", "mount./data.device": "vda1",
                            "block.vda1.disk": "vda", "block.dm-0.name": "logs", **(facts or {})}.items():
            notes += attribute(6, fields(NAME=name, VALUE=value))
        self.block(NOTES, notes + self.session() + attribute(5, struct.pack("QQQ", START, 17 * 10**17, START)))

    def session(self, **counts):
        return attribute(2, fields(SESSION="forged", SLOWER_NS=self.slower, CATEGORIES=31, START_NS=START, **counts))

    def block(self, kind, content, unpacked=0):
        frame = compress(content)
        padding = max(unpacked // 1024 - len(frame), 0)
        out.write(checked(struct.pack("5I", 0x184d2a5b, 16 + padding, kind, self.sequence, len(frame))))
        out.write(bytes(padding) + frame)
        self.sequence += 1

    def loose(self, kind, records):
        self.block(kind, struct.pack("I", len(records)) + bytes(len(records)) + b"".join(records))

    def table(self, first, steps, rows):
        """One table, in which the words that "steps" numbers rise by so much: a step of one more, less 1."""
        self.block(RECORDS, struct.pack("I", rows) + b"\1" * rows + first +
                   bytes(0x41 * (word in steps) for word in range(len(first) // 4)) +
                   b"".join(struct.pack("I", steps[word] + 1) + b"\1" * (rows - 1) for word in sorted(steps)[::-1]),
                   rows * len(first))

    def call(self, number, at, segments, times=1, extra=b"", **more):
        """Counts it, and returns it in a list if it is slow enough to retain."""
        latency = sum(ns for _, ns in segments)
        stages = collections.Counter()
        for stage, ns in segments:
            stages[stage] += ns
        self.bands[latency.bit_length()].update({"calls": times, **{s: ns * times for s, ns in stages.items()}})
        self.longest = max(self.longest, latency)
        if latency < self.slower:
            return []
        self.retained += times
        return [attribute(NUMBER["CALL"], fields(**{
            "ID": number, "START_NS": START + at, "OP": 0, "FLAGS": 16, "PID": 812, "TID": 815, "COMM": "postgres",
            "CGROUP": "/db/main", "PATH": "/data/wal/1", "DEVICE": "vda1", "OFFSET": 0, "BYTES": 4096,
            "RESULT": 4096, "LATENCY_NS": latency, "STAGE": list(stages.items()), "SEGMENT": segments, **more,
        }) + extra)]

    def end(self):
        whole = sum(self.bands.values(), collections.Counter())
        buckets = {bits: (1 << bits >> 1, 1 << bits, band.pop("calls")) for bits, band in self.bands.items()}
        calls = whole.pop("calls", 0)
        rows = [fields(KEY=0, CALLS=calls, BYTES=4096 * calls, LATENCY_NS=sum(whole.values()), MAX_NS=self.longest,
                       STAGE=list(whole.items()), BUCKET=list(buckets.values()))]
        rows += [fields(KEY=1, BUCKET=buckets[bits], LATENCY_NS=sum(band.values()), STAGE=list(band.items()))
                 for bits, band in self.bands.items()]
        self.block(NOTES, b"".join(attribute(4, row) for row in rows) +
                   self.session(CALLS=calls, RETAINED=self.retained, NOW_NS=START + 2000 * MS))
        self.block(END, b"")


def durability(number, at, flushed):
    io = dict(ID=flushed, IO_OP=0, DEVICE="vda", SECTOR=8, BYTES=65536, LINK=0, QUEUED_NS=START + flushed,
              ISSUED_NS=START + flushed + 9000, COMPLETED_NS=START + flushed + 2 * MS, PID=40, COMM="kworker/u4:2")
    return attribute(NUMBER["DURABILITY"], fields(
        ID=number, STATE=3, WRITTEN_NS=START + flushed + 2 * MS, DURABLE_NS=START + flushed + 5 * MS,
        SEGMENT=[("cache.dirty", flushed - at), ("device.write", 2 * MS), ("fs.journal.commit", 3 * MS)],
        COMMITTER=dict(PID=77, COMM="jbd2/vda1-8"), IO=io))


def quick(speed=1.0):
    return [(stage, int(ns * speed * random.uniform(0.8, 1.3)))
            for stage, ns in (("vfs.cpu", 1000), ("fs.cpu", 3000), ("cache.cpu", 8000))]


def workload(recording, stall, speed=1.0):
    """1,000 writes, one a millisecond, of which every tenth is a logger's.  Number 500 may stall."""
    at = 0
    for first in range(1, 1001, 100):
        calls, starts = [], {}
        for number in range(first, first + 100):
            segments, more = quick(speed), {}
            if number % 10 == 1:
                more = dict(PID=900, TID=900, COMM="logger", CGROUP="/dbx", PATH="/data/walrus", DEVICE="dm-0")
            if number == 500 and stall:
                segments.insert(2, ("fs.journal.start", stall))
                more = dict(SPAN_ID=0xabc, TRACE_ID=bytes(range(1, 17)), NAME="commit", CULPRIT=dict(
                    PID=990, COMM="backup", CGROUP="/batch", HOW="held the transaction open", LINK=1,
                    STAGE=("fs.journal.start", stall)))
                calls.append(fields(SPAN=dict(SPAN_ID=0xabc, PARENT_SPAN_ID=0xdef, TRACE_ID=more["TRACE_ID"],
                                              NAME="commit", PID=812, TID=815, COMM="postgres", START_NS=START + at,
                                              LATENCY_NS=stall + MS, ARG=dict(NAME="table", VALUE="users"))))
            kept = recording.call(number, at, segments, **more)
            calls += kept
            starts.update({number: at} if kept else {})
            at += MS + (stall if number == 500 else 0)
        recording.loose(RECORDS, calls)
        recording.loose(RECORDS, [durability(number, start, at) for number, start in starts.items()])


def waking_format(extra=""):
    return attribute(8, fields(CATEGORY="sched", VALUE="name: sched_waking\nID: 300\nformat:\n"
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
        "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
        "\tfield:char comm[64];\toffset:8;\tsize:64;\tsigned:1;\n"
        "\tfield:int prio;\toffset:72;\tsize:4;\tsigned:1;\n" + extra + '\nprint fmt: "%d", 1 / 0\n'))


def waking(at, comm, cpu=0):
    return attribute(1, struct.pack("=QIHHi64si", START + at, cpu, 300, 0, 77, comm, -5))


def make_stall(slower="0"):
    recording = Recording(slower=int(slower), facts={"vm.dirty_ratio": "5"}, notes=waking_format())
    workload(recording, 300 * MS)
    recording.loose(EVENTS, [waking(100 * MS, b"before"), waking(700 * MS, b"second"), waking(600 * MS, b"first", 1)])
    recording.end()


def make_quiet(speed="1"):
    recording = Recording()
    random.seed(speed)
    workload(recording, 0, float(speed))
    recording.end()


def make_names():
    recording = Recording(facts={name: name for name in NAMES}, notes=waking_format())
    for i, name in enumerate(NAMES):
        task = dict(PID=i + 1, COMM=name, CGROUP=name)
        recording.loose(RECORDS, recording.call(
            i + 1, i * 9 * MS, [("unattributed", 8 * MS)], FLAGS=0, **task, TID=i + 1, PATH=name, DEVICE=name,
            NAME=name, SPAN_ID=i + 1, FRAME=name, WAKER=dict(INDEX=0, **task), CULPRIT=dict(**task, HOW=name),
            IO=dict(ID=i + 1, DEVICE=name, QUEUED_NS=START + 90 * MS, COMPLETED_NS=START + 91 * MS, **task)) +
            [fields(SPAN=dict(SPAN_ID=i + 1, NAME=name, CATEGORY=name, **task, START_NS=START,
                              ARG=dict(NAME=name, VALUE=name)))])
        recording.loose(EVENTS, [waking(i * 9 * MS + 1, name)])
        recording.block(NOTES, attribute(10, fields(NAME=name, CATEGORY=name)))
    recording.end()


def make_future(major="1"):
    """With a note, a block, a record, a field, an op, an event field and a stage that version 1.0 lacks."""
    novelty = attribute(999, b"novel")
    recording = Recording((int(major), 7), notes=novelty + waking_format("\tfield:what? is this\n"))
    recording.block(99, b"novel")
    recording.loose(RECORDS, [novelty] + recording.call(1, 0, quick() + [(50, 9 * MS)], extra=novelty, FLAGS=0) +
                    recording.call(2, 10 * MS, quick(), OP=77, FLAGS=0))
    recording.loose(EVENTS, [novelty, waking(MS, b"known")])
    recording.end()


def make_many(count, window="20000"):
    """So many writes, of which "window" await their durability at one time."""
    recording, rows = Recording(), 2500
    for first in range(0, int(count), int(window)):
        numbers = range(first, min(first + int(window), int(count)), rows)
        for number in numbers:
            # No low word of a time may wrap within a table.
            at = (number // rows << 32) - START % (1 << 32) + (1 << 32)
            call, = recording.call(number, at, quick(2 ** random.uniform(0, 12)), rows)
            recording.table(call, {2: 1, 5: MS}, rows)
        for number in numbers:
            recording.table(durability(number, at - 9 * MS, at), {2: 1}, rows)
    recording.end()


def make_wide(unused, kind, *arguments):
    """Another kind, in a model that has so many more stages before those that it uses."""
    STAGES[:0] = [f"unused{i}" for i in range(int(unused))]
    globals()["make_" + kind](*arguments)


def make_bomb(how):
    recording = Recording()
    if how == "frame":
        recording.block(DATA, bytes(64 << 20))
    elif how == "ratio":
        recording.block(99, bytes(2 << 20))
    elif how == "columns":
        recording.table(attribute(999, bytes(60000)), {}, 200000)
    else:
        for _ in range(3):
            recording.block(NOTES, attribute(4, b"") * 30000, 120000)
    recording.end()


random.seed(1)
globals()["make_" + sys.argv[1]](*sys.argv[2:])
