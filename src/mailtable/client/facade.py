"""The public client class."""

from mailtable.client.definitions import DefinitionMethods
from mailtable.client.deliveries import DeliveryMethods
from mailtable.client.mail import MailMethods
from mailtable.client.monitoring import MonitoringMethods


class Client(DefinitionMethods, MailMethods, DeliveryMethods, MonitoringMethods):
    """The operations of one installation, with the same settings and rights as the command.

    Every method blocks, and may be called from any thread, also one with a running event loop.
    There is nothing to close. An id may be any unique prefix. Failures raise `MailtableError`.

        client = mailtable.Client()
        for delivery in client.list_deliveries(status="held"):
            print(delivery.feed, delivery.reason)
    """
