"""Tables with a changelog in a list, for a processor with no Kafka."""

from probanda.streams.tables import pack, unpack
from probanda.streams.working_states import MemoryTables


class LoggedTables(MemoryTables):
    def __init__(self, changelog):
        super().__init__()
        self.changelog = changelog

    def recovered(self, part, snapshot):
        return {key: state for record in self.changelog for key, state in unpack(snapshot, record).items()}

    def log(self, part, snapshot, states):
        self.changelog.append(pack(snapshot, list(states.items())))
