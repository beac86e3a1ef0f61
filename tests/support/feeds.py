"""An admin who uses the change feed, and the copy that a CRM would make from its events."""

from uuid import uuid4

from earmark.cli.admin_client import AdminClient
from earmark.wire import feed
from support.postgres import eventually


class Admin(AdminClient):
    def __init__(self, sidecar, key=None):
        """With no key, of a new tenant."""
        with sidecar.client() as operator:
            self.key = key or operator.create_key(f"t{uuid4().hex}", "admin").key
        super().__init__(sidecar.url, self.key)

    def feed(self, action="status"):
        return self.ask(f"feed/{action}", feed.FeedStatus)

    def add_webhook(self, url, **fields):
        return self.ask("webhooks/add", feed.NewWebhook, feed.AddWebhook, url=url, **fields)

    def subscribe(self, receiver, **fields):
        made = self.add_webhook(receiver.url, **fields)
        receiver.trust(made.secret)
        return made

    def webhook(self, action, made, **fields):
        body = feed.ResumeWebhook if fields else feed.ChosenWebhook
        return self.ask(
            f"webhooks/{action}", feed.NewWebhook if action == "rotate" else feed.FeedStatus, body, id=made.id, **fields
        )

    def state_of(self, made):
        return next(each for each in self.feed().webhooks if each.id == made.id)

    def put(self, caller, **facts):
        self.remember(
            caller, [], facts=[{"record_id": name, "relation": name, "value": v} for name, v in facts.items()]
        )

    def events(self, after=None):
        """Once every caller has been looked at."""
        eventually(lambda: not self.feed().waiting)
        return self.so_far(after)

    def so_far(self, after=None):
        page = eventually(lambda: not (page := self.changes(after, limit=1000)).more and page)
        return [change.model_dump(mode="json") for change in page.changes]

    def held(self, *callers):
        """What a copy should come to."""
        found = {}
        for caller in callers:
            seen = self.inspect(caller)
            found |= {(caller, each.id): each.text for each in (*seen.facts, *seen.matters, *seen.promises)}
            found |= {(caller, call.call_id): "a call" for call in seen.calls}
        return found


def copy_from(events):
    copy = {}
    for event in events:
        data = event["data"]
        if event["type"] == "caller.forgotten":
            copy = {key: text for key, text in copy.items() if key[0] != data["caller"]}
        elif content := data[feed.CONTENT_FIELDS[event["type"]]]:
            copy[data["caller"], data["id"]] = content.get("text", "a call")
        else:
            copy.pop((data["caller"], data["id"]), None)
    return copy
