"""Publishes the committed notices to the output topic, in the order of the log, each at least once.

The last one published is noted only after Kafka has it, so a crash can repeat a notice and never lose one.
"""

import logging
import time
from typing import TYPE_CHECKING

from ..models.backoff import pause_after
from ..models.decisions import NoticeRaised
from ..models.errors import ProbandaError
from ..projections import notices
from ..projections.db import generations, outbox
from ..projections.db.database import Database
from ..projections.db.outbox import Published

if TYPE_CHECKING:  # Embedded mode does not pay for importing aiokafka.
    from .log.notice_topic import NoticeTopic

_PAGE = 500
_LONGEST_PAUSE_SECONDS = 60

logger = logging.getLogger(__name__)


class Outbox:
    """With no topic it does nothing. Two that publish at once only repeat each other."""

    def __init__(self, database: Database, topic: "NoticeTopic | None") -> None:
        self._database, self._topic = database, topic
        self._topic_exists = False
        self._failures, self._retry_at = 0, 0.0

    def publish(self) -> None:
        """Raises only if the database fails. If the topic does, the notices wait, and `problems` says why."""
        if self._topic is None or time.monotonic() < self._retry_at:
            return
        try:
            self._publish(self._topic)
            self._failures = 0
        except ProbandaError as error:
            problem = f"Notices are not being published, and wait in the database. {error}"
            with self._database.write() as connection:
                published = outbox.read(connection, self._topic.name)
                outbox.save(connection, self._topic.name, published._replace(problem=problem))
            if not self._failures:
                logger.warning("%s", problem)
            self._topic_exists, self._failures = False, self._failures + 1
            self._retry_at = time.monotonic() + pause_after(self._failures, 1, _LONGEST_PAUSE_SECONDS)

    def _publish(self, topic: "NoticeTopic") -> None:
        with self._database.read() as connection:
            stored = outbox.read(connection, topic.name)
        if not self._topic_exists and (stored.last is None or stored.problem or self._after(stored.last)):
            topic.create()
            self._topic_exists = True
        last = stored.last
        if last is None and self._after(None):  # The database is new, or was lost.
            last = topic.last()
        while waiting := self._after(last):
            topic.append(waiting)
            last = notices.Mark(waiting[-1].id, waiting[-1].at)
            self._save(topic, stored := Published(last))
        if stored != Published(last):
            self._save(topic, Published(last))

    def _after(self, last: notices.Mark | None) -> list[NoticeRaised]:
        with self._database.read() as connection:
            return notices.after(connection, generations.live(connection).number, last, _PAGE)

    def _save(self, topic: "NoticeTopic", published: Published) -> None:
        with self._database.write() as connection:
            outbox.save(connection, topic.name, published)

    def problems(self) -> list[str]:
        """What stopped the last try, in whichever process made it."""
        if self._topic is None:
            return []
        with self._database.read() as connection:
            problem = outbox.read(connection, self._topic.name).problem
        return [problem] if problem else []
