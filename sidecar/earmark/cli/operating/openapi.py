"""`earmark openapi`."""

import json


def openapi() -> None:
    """Print the OpenAPI schema, with the live socket's events. It needs no running sidecar."""
    from earmark.server.app import create_app
    from earmark.settings import Limits

    print(json.dumps(create_app(lambda: None, Limits()).openapi(), indent=2))
