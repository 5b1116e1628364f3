"""A stand-in for VS Code, for the tests that drive debugpy."""

import json


class Editor:
    """What VS Code does: start debugpy's adapter and speak the Debug Adapter Protocol to it."""

    def __init__(self, adapter):
        self.adapter, self.sent, self.heard = adapter, 0, []

    def send(self, command, **arguments):
        self.sent += 1
        body = json.dumps({"seq": self.sent, "type": "request", "command": command, "arguments": arguments})
        self.adapter.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self.adapter.stdin.flush()

    def wait(self, key, *wanted):
        while True:
            length = int(self.adapter.stdout.readline().split(b":")[1])
            self.heard.append(message := json.loads(self.adapter.stdout.read(2 + length)))
            if message.get(key) in wanted:
                return message

    def output(self):
        return "".join(
            message["body"]["output"] for message in self.heard if message.get("event") == "output"
        )

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.wait("request_seq", self.sent).get("body")
