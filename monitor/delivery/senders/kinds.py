"""Every kind of receiver, by its `type`."""

from typing import Annotated, Any

from pydantic import GetPydanticSchema

from monitor.delivery.senders.base import SenderSettings
from monitor.settings import Kinds

SENDERS = Kinds[SenderSettings](
    "monitor.delivery.senders",
    alertmanager="alertmanager:AlertmanagerSettings",
    webhook="webhook:WebhookSettings",
    pagerduty="pagerduty:PagerDutySettings",
    slack="slack:SlackSettings",
    apprise="apprise:AppriseSettings",
)
AnySender = Annotated[Any, GetPydanticSchema(SENDERS.schema)]
