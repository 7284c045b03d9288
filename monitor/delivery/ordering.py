"""Which waiting messages may overtake which."""

from collections.abc import Mapping

from monitor.model.alerts import Notification, Occasion


class Held:
    """Messages that cannot go yet, and so hold back those that must follow them."""

    def __init__(self) -> None:
        self._alerts: set[str] = set()
        self._pages: set[str] = set()
        self._closing_pages: set[str] = set()

    def add(self, message: Notification) -> None:
        self._alerts.add(message.alert.fingerprint)
        self._pages.add(message.page_key)
        if message.occasion is Occasion.RESOLVED:
            self._closing_pages.add(message.page_key)

    def blocks(self, message: Notification) -> bool:
        """An alert's messages keep their order. On one page, only firings may pass each other."""
        pages = self._pages if message.occasion is Occasion.RESOLVED else self._closing_pages
        return message.alert.fingerprint in self._alerts or message.page_key in pages


def outdated_by_a_new_firing(waiting: Mapping[int, Notification], refused: int) -> list[int]:
    """The refused message and the rest of its incident, if the same alert has fired anew.

    Otherwise a message that the receiver will never take would hold back every later page.
    """
    alert = waiting[refused].alert
    same = {
        message_id: message.alert.starts_at
        for message_id, message in waiting.items()
        if message.alert.fingerprint == alert.fingerprint
    }
    if not any(later > refused and start != alert.starts_at for later, start in same.items()):
        return []
    return [message_id for message_id, start in same.items() if start == alert.starts_at]
