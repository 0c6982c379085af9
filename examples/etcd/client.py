#!/usr/bin/env python3
"""A client for `traffic` that keeps its rows in etcd, through etcd's JSON gateway."""
import base64, http.client, json, os, sys

server = http.client.HTTPConnection(os.environ["SEATRIAL_HOST"], int(os.environ["SEATRIAL_PORT"]), timeout=3)
def key(row): return base64.b64encode(f"{os.environ['SEATRIAL_TABLE']}/{int(row):010}".encode()).decode()

def call(method, **request):
    server.request("POST", "/v3/kv/" + method, json.dumps(request))
    answer = json.load(server.getresponse())
    if "header" not in answer: raise OSError(answer)
    return answer

for verb, row in map(str.split, sys.stdin):
    try:
        if verb == "write":
            call("put", key=key(row))
            print("ok", row, flush=True)
        else:
            found = call("range", key=key(row), range_end=key(10**10 - 1)).get("kvs", [])
            print("rows", *(int(base64.b64decode(kv["key"])[-10:]) for kv in found), flush=True)
    except (OSError, http.client.HTTPException) as error:
        server.close()
        print(f"unknown {row}" if verb == "write" else "error", repr(error), flush=True)
