"""A stand-in for the Hugging Face Hub on the loopback address, which keeps repositories in memory."""

import base64
import hashlib
import json
import os
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

_REPO = r"([^/]+/[^/]+)"


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.private = {}
        self.commits = {}
        self.is_paid = True
        self.revisions = {}
        """For a repository and the name of a revision, the repository that holds its files."""

    def environment(self, home):
        """For a process that is to use this Hub, with a cache of its own."""
        ours = {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_HUB_DISABLE_XET": "1", "HF_TOKEN": "hf_dummy"}
        return {name: value for name, value in os.environ.items() if not name.endswith("_TIMEOUT")} | ours

    def download(self, repo, folder):
        folder.mkdir(exist_ok=True)
        for name, content in self.files[repo].items():
            (folder / name).write_bytes(content)
        return folder

    def at(self, repo, revision):
        held = (
            other
            for (its, name), other in self.revisions.items()
            if its == repo and revision in (name, self.sha(other))
        )
        return next(held, repo)

    def sha(self, repo):
        return hashlib.sha1(f"{repo} {self.commits[repo]}".encode()).hexdigest()


def _listing(files, names):
    return [{"type": "file", "path": name, "size": len(files[name]), "oid": "0"} for name in names if name in files]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hub, path = self.server, urlsplit(self.path).path
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if path == "/api/repos/create":
            request = json.loads(body)
            repo = f"{request.get('organization') or 'user'}/{request['name']}"
            repo = f"spaces/{repo}" if request.get("type") == "space" else repo
            if repo.startswith("spaces/") and not hub.is_paid:
                return self._send({"error": "This needs a subscription."}, 402)
            hub.files.setdefault(repo, {})
            hub.commits.setdefault(repo, 0)
            hub.private.setdefault(repo, bool(request.get("private")) or request.get("visibility") == "private")
            self._send({"url": f"{hub.url}/{repo}"})
        elif path.endswith("/preupload/main"):
            files = json.loads(body)["files"]
            self._send({"files": [{**file, "uploadMode": "regular", "shouldIgnore": False} for file in files]})
        elif found := re.fullmatch(r"/api/(?:models/)?(.+)/commit/main", path):
            for entry in map(json.loads, body.splitlines()):
                if entry["key"] == "file":
                    hub.files[found[1]][entry["value"]["path"]] = base64.b64decode(entry["value"]["content"])
                elif entry["key"] == "deletedFile":
                    del hub.files[found[1]][entry["value"]["path"]]
            hub.commits[found[1]] += 1
            sha = hub.sha(found[1])
            self._send({"commitUrl": f"{hub.url}/{found[1]}/commit/{sha}", "commitOid": sha})
        elif found := re.fullmatch(rf"/api/datasets/{_REPO}/paths-info/(.*)", path):
            self._send(_listing(hub.files[hub.at(*found.groups())], parse_qs(body.decode())["paths"]))
        else:
            self._send({})
        return None

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        found = re.fullmatch(
            rf"(?:/api)?(?:/models|/datasets|/(spaces))?/{_REPO}(?:/(resolve|tree|revision)/([^/]+)/?(.*))?", path
        )
        if not found or (repo := "/".join(filter(None, found.group(1, 2)))) not in hub.files:
            return self._send({}, 404, {"X-Error-Code": "RepoNotFound"})
        action, revision, name = found.group(3, 4, 5)
        repo = hub.at(repo, revision)
        files, headers = hub.files[repo], {"X-Repo-Commit": hub.sha(repo)}
        if action == "resolve" and name in files:
            return self._send(files[name], 200, {**headers, "ETag": hashlib.sha1(files[name]).hexdigest()})
        if action == "tree" and not name:
            return self._send(_listing(files, files))
        if action in ("resolve", "tree"):
            return self._send({}, 404, {**headers, "X-Error-Code": "EntryNotFound"})
        return self._send({"id": repo, "sha": hub.sha(repo), "siblings": [{"rfilename": name} for name in files]})

    def do_HEAD(self):
        self.do_GET()

    def _send(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *args):
        pass
