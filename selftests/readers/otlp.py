# SPDX-License-Identifier: GPL-2.0
"""otlp.py < LINES: parse each strictly as the official TracesData, and print each span's name and length."""
import base64
import json
import sys

from google.protobuf import json_format
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

ID_BYTES = {"traceId": 16, "spanId": 8, "parentSpanId": 8}


def ids_to_base64(members):
    """OTLP/JSON departs from protobuf's own mapping only in that ids are hexadecimal."""
    for key in ID_BYTES.keys() & members.keys():
        raw = bytes.fromhex(members[key])
        assert len(raw) == ID_BYTES[key] and any(raw), members
        members[key] = base64.b64encode(raw).decode()
    return members


for line in sys.stdin:
    data = json_format.ParseDict(json.loads(line, object_hook=ids_to_base64), TracesData())
    for resource in data.resource_spans:
        for span in resource.scope_spans[0].spans:
            print(json.dumps({"name": span.name, "ns": span.end_time_unix_nano - span.start_time_unix_nano}))
