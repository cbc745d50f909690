import base64
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from queueflow import InvalidError, UnauthorizedError, verify_push

from conftest import PATIENCE_SECS

OTHER_SECRET = "whsec_" + base64.b64encode(bytes(32)).decode()


@pytest.fixture
def pushed(client):
    """Is the body and the headers of a request from the daemon."""
    requests = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.rfile.read(int(self.headers["Content-Length"])), self.headers))
            self.send_response(204)
            self.end_headers()

    host, port = os.environ["PUSH_ADDRESS"].split(":")
    with HTTPServer((host, int(port)), Receiver) as server:
        server.timeout = PATIENCE_SECS
        client.jobs.enqueue("work", {"text": "é"}, queue="pushed")
        server.handle_request()
    return requests[0]


def test_only_a_fresh_signed_push_is_accepted(pushed):
    (body, headers), secret = pushed, os.environ["QUEUEFLOW_PUSH_SECRET"]
    assert verify_push(body, headers, secret)["payload"] == {"text": "é"}
    assert verify_push(body, dict(headers), OTHER_SECRET, secret + "\n")["id"] == headers["webhook-id"]

    for arguments in [
        (body + b" ", headers, secret),
        (body, headers, OTHER_SECRET),
        (body, {}, secret),
        (body, {**headers, "Webhook-Id": "other"}, secret),
        (body, {**headers, "Webhook-Timestamp": "soon"}, secret),
        (body, {**headers, "Webhook-Signature": "v1,é \udcff"}, secret),
    ]:
        with pytest.raises(UnauthorizedError, match="not signed"):
            verify_push(*arguments)
    with pytest.raises(UnauthorizedError, match="not sent within"):
        verify_push(body, headers, secret, tolerance_secs=0)


@pytest.mark.parametrize("secrets", [(), ("",), ("whsec_c2hvcnQ=",), (OTHER_SECRET[6:],), (OTHER_SECRET[:-2],)])
def test_weak_secret_is_refused(secrets):
    with pytest.raises(InvalidError, match="whsec_"):
        verify_push(b"{}", {}, *secrets)
