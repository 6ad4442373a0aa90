"""Print one JSON Schema that holds each command's `args` and `result`, from what the server makes of its registry."""

import json
import os
import sys

import django
from django.test import RequestFactory
from django.urls import resolve

PATH = "/api/v1/frames.json"


def record(properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def commands():
    shapes = json.loads(resolve(PATH).func(RequestFactory().get(PATH)).content)["$defs"]
    results = shapes["ResultsByAction"]["properties"]
    frames = {each["properties"]["type"]["const"]: each["properties"] for each in shapes["FromClient"]["oneOf"]}
    calls = [each["properties"] for each in frames["command"]["payload"]["anyOf"]]
    args = {each["action"]["const"]: each["args"] for each in calls}
    return record({name: record({"args": args[name], "result": results[name]}) for name in args}) | {"$defs": shapes}


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.support.settings"
    django.setup()
    json.dump(commands(), sys.stdout)
