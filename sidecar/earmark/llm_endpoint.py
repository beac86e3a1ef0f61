"""Where an OpenAI-compatible endpoint takes chat requests, and how it takes its key."""

import httpx
from pydantic import SecretStr

ROUTE = b"/chat/completions"


def completions_url(base: str) -> httpx.URL:
    """The query stays at the end, where Azure wants its api-version."""
    url = httpx.URL(base)
    path, mark, query = url.raw_path.partition(b"?")
    return url.copy_with(raw_path=path.rstrip(b"/").removesuffix(ROUTE) + ROUTE + mark + query)


def headers_for(url: httpx.URL, api_key: SecretStr | None) -> dict[str, str]:
    headers = {"Accept-Encoding": "identity"}  # a compressed reply could grow past any bound
    if api_key:
        headers["Authorization"] = f"Bearer {api_key.get_secret_value()}"
        if "api-version" in url.params:  # Azure's dated API takes a key in a header of its own
            headers["api-key"] = api_key.get_secret_value()
    return headers
