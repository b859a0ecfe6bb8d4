#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""moody_proxy.py PORT SERVER: passes queries on to SERVER, with a fault.

The first part of a request's path names the fault, in the way of the server
that is known for it. Each request is logged on stdout as "FAULT STATUS".
"""
import collections
import http.server
import json
import sys
import urllib.parse
import urllib.request

SERVER = sys.argv[2]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
requests = collections.Counter()


def spoil(fault, answer, is_listing):
    """Edits an answer of status 200."""
    results = answer["data"]["result"]
    if fault == "thanos" and not is_listing:
        answer["warnings"] = ["receive series from store-2: EOF"]
    elif fault == "vmselect":
        answer["isPartial"] = True
    elif fault == "whole":
        answer.update(isPartial=False, warnings=[])
    elif fault == "nan_carrier":
        for series in results:
            if series["metric"]["__name__"] == "fabprobe_port_carrier":
                series["value"][1] = "NaN"
    elif not is_listing and (fault == "drops_h1" or (
            fault == "drops_h1_once" and requests[fault] == 5)):
        results[:] = [each for each in results
                      if each["metric"]["prober"] != "h1"]


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, fault, status, body, **headers):
        print(fault, status, flush=True)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        fault = self.path.split("/")[1]
        form = self.rfile.read(int(self.headers["Content-Length"]))
        requests[fault] += 1
        if fault == "busy" and requests[fault] in (1, 3, 4):
            status = {1: 429, 3: 502, 4: 503}[requests[fault]]
            self.reply(fault, status, b"try again")
        elif fault == "limited":
            self.reply(fault, 429, b"slow down", Retry_After="3600")
        elif fault == "moved":
            self.reply(fault, 302, b"", Location="/login?state=secret")
        elif fault == "mimir" and self.headers["X-Scope-OrgID"] != "gpu":
            self.reply(fault, 401, b"no org id\n")
        else:
            query = urllib.parse.parse_qs(form.decode())["query"][0]
            answer = json.load(DIRECT.open(SERVER + "/api/v1/query", form))
            spoil(fault, answer, query.startswith("fabprobe_paths"))
            self.reply(fault, 200, json.dumps(answer).encode())

    def log_message(self, *args):
        pass


http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
