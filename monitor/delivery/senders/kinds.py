"""Every kind of receiver, by its `type`."""

from collections.abc import Mapping
from typing import Annotated, get_args

from pydantic import Field

from monitor.delivery.senders.alertmanager import AlertmanagerSettings
from monitor.delivery.senders.apprise import AppriseSettings
from monitor.delivery.senders.base import SenderSettings
from monitor.delivery.senders.pagerduty import PagerDutySettings
from monitor.delivery.senders.slack import SlackSettings
from monitor.delivery.senders.webhook import WebhookSettings

_Kinds = (
    AlertmanagerSettings | WebhookSettings | PagerDutySettings | SlackSettings | AppriseSettings
)

AnySender = Annotated[_Kinds, Field(discriminator="type")]
SENDERS: Mapping[str, type[SenderSettings]] = {
    kind.model_fields["type"].default: kind for kind in get_args(_Kinds)
}
