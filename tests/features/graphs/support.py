"""Short ways to say requests. `:` is `urn:x:`."""

from contextlib import contextmanager

from click.testing import CliRunner

from doxa.api.cli import main
from tests import servers

PREFIX = "PREFIX : <urn:x:>\n"


@contextmanager
def peopled(folder, **settings):
    """A server with the admin `ann`, the agent `bot`, and the users `uma` and `vic`."""
    people = {"ann": {"role_enum": "admin"}, "bot": {"type_enum": "Agent"}, "uma": {}, "vic": {}}
    with servers.Server(folder, **settings) as server:
        for name, properties in people.items():
            body = {"type": "Person", "id": name, "properties": {"name": name, **properties}}
            client = server.client(name, settings.get("api_token"))
            client.post("/entities", json=body).raise_for_status()
        yield server


def runner(*target):
    """Runs commands in this process, which spares starting Python for each."""

    def run(*arguments, input=None, status=0):
        result = CliRunner().invoke(
            main, list(map(str, (*arguments, *target))), input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run


def update(client, text, **parameters):
    return client.post("/sparql", data={"update": PREFIX + text, **parameters})


def query(client, text, accept="*/*", **parameters):
    fields = {"query": PREFIX + text, **parameters}
    return client.get("/sparql", params=fields, headers={"Accept": accept})


def values(client, pattern, **parameters):
    """The text of each ?x, in order."""
    rows = servers.select(client, f"{PREFIX}SELECT ?x {{ {pattern} }}", **parameters)
    return sorted(row["x"] for row in rows)


def upload(client, method, content, media_type="text/turtle", headers=None, **parameters):
    """Text gets the prefix, and bytes go as they are."""
    content = PREFIX + content if isinstance(content, str) else content
    headers = {"Content-Type": media_type, **(headers or {})}
    return client.request(method, "/store", params=parameters, content=content, headers=headers)


def refusal(response):
    return response.status_code, response.json().get("code")


def temporary_files(server):
    return [
        p for name in ("upload-*", "result-*", "*/spool") for p in server.data.glob(f"*/*/{name}")
    ]
