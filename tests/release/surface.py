"""List the public surface, one fact a line: `python -m tests.release.surface`."""

import inspect
import tempfile
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import anyio
import click
from fastapi import FastAPI
from fastapi.routing import APIRoute, iter_route_contexts

import doxa
from doxa.api.cli import main
from doxa.api.http.app import create_app
from doxa.api.opening import open_store
from doxa.features.credentials.keyring import Keyring
from doxa.settings import Settings, variable
from tests.agents import connect
from tests.servers import Server


def surface():
    with tempfile.TemporaryDirectory() as data, Server(data, "--ontology", "refunds") as server:
        served = [*routes(server.client().get("/openapi.json").json()), *anyio.run(tools, server)]
    served += undocumented_routes()
    settings = [f"setting {variable(setting.name)}" for setting in fields(Settings)]
    return sorted({*served, *commands(main, "command doxa"), *settings, *exports()})


def routes(description):
    def resolved(schema):
        name = schema.get("$ref", "").rpartition("/")[2]
        return description["components"]["schemas"][name] if name else schema

    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            yield (route := f"route {path} {method.upper()}")
            for given in operation.get("parameters", ()):
                yield f"{route} {given['in']} {given['name']}{_required(given.get('required'))}"
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                yield f"{route} body {media_type}"
                yield from _properties(f"{route} field", resolved(body.get("schema", {})))


def undocumented_routes():
    """Those that /openapi.json leaves out, such as the console's pages and /mcp."""
    with (
        tempfile.TemporaryDirectory() as data,
        closing(open_store(Path(data), Settings())) as session,
    ):
        app = create_app(session, Keyring(session.engine), "localhost")
    shown = FastAPI()
    for route in iter_route_contexts(app.routes):
        if not isinstance(route.original_route, APIRoute):
            yield from (f"route {route.path} {method}" for method in route.methods or ["*"])
        elif not route.include_in_schema:
            for method in route.methods:
                shown.add_api_route(
                    route.path, route.endpoint, methods=[method], response_model=None
                )
    yield from routes(shown.openapi())


async def tools(server):
    async with connect(server) as agent:
        found = await agent.tools()
    arguments = (_properties(f"tool {name}", tool.input_schema) for name, tool in found.items())
    return [*(f"tool {name}" for name in found), *(line for lines in arguments for line in lines)]


def commands(command, name):
    yield name
    for given in command.params:
        if isinstance(given, click.Argument):
            more = "..." if given.nargs < 0 else ""
            yield f"{name} {given.name.upper()}{more}{_required(given.required)}"
            continue
        for flag in (*given.opts, *given.secondary_opts):
            yield f"{name} {flag}{_required(given.required)}"
        if given.envvar:
            yield f"{name} {given.opts[0]} from {given.envvar}"
        for choice in getattr(given.type, "choices", ()):
            yield f"{name} {given.opts[0]} {choice}"
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, f"{name} {word}")


def exports():
    for name in doxa.__all__:
        yield f"python {name}"
        for member, value in inspect.getmembers(getattr(doxa, name)):
            if member.startswith("_") and not (member.endswith("__") and inspect.isfunction(value)):
                continue
            if not hasattr(Exception, member) or inspect.isfunction(value):
                yield f"python {name}.{member}{_signature(value)}"


def _signature(value):
    """Without annotations, which no call depends on."""
    if not inspect.isfunction(value):
        return ""
    parameters = inspect.signature(value).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def _properties(name, schema):
    for key in schema.get("properties", ()):
        yield f"{name} {key}{_required(key in schema.get('required', ()))}"


def _required(is_required):
    return " (required)" if is_required else ""


if __name__ == "__main__":
    print(*surface(), sep="\n")
