"""The stated limits on input. docs/events.md lists them for users."""

MAX_LINE_BYTES = 64 * 1024 * 1024  # Transcript lines carry whole images.
MAX_EVENT_BYTES = 1_000_000  # Fits Kafka's default message size.
MAX_EVENT_NESTING = 64
MAX_LINE_NESTING = 256
MAX_SETTINGS_BYTES = 4 * 1024 * 1024

# Names go into indexes, and Postgres caps an index entry at about 2,700 bytes.
MAX_NAME_CHARS = 200
MAX_ID_CHARS = 256
MAX_LABELS = 32
MAX_PATH_CHARS = 4096
MAX_PATHS = 1000  # Read, and changed, by one call. Rules look at no more.
MAX_TEXT_CHARS = 300  # An error's first line, or a claim's sentence.
MAX_PROSE_CHARS = 2000  # A statement, prediction, resolution or rule.
MAX_AMOUNT = 10**10  # Tokens in one request, or characters in one result. Their sums stay within 64 bits.
MAX_COST_USD = 10**6  # Of one request.

MAX_DECISION_BYTES = 8 * 1024 * 1024
MAX_DECISION_ITEMS = 10_000  # In one list or object of a decision.

# What a state remembers of one session or agent.
MAX_REMEMBERED_FILES = 10_000
MAX_REMEMBERED_RANGES = 1000  # Of one file.
MAX_REMEMBERED_NAMES = 1000  # Tools in an ask's readout, and subjects of claims.

# Wide enough for a clock set to the wrong time zone.
MAX_FUTURE_MS = 24 * 60 * 60 * 1000

# Shell command lines. What lies past a limit is logged as "…" and judged doubtful.
MAX_COMMAND_CHARS = 4000  # As logged.
MAX_COMMAND_TOKENS = 20_000  # Words, quotes and operators read. A quoted text or here-document is one.
MAX_COMMAND_NESTING = 12
REMEMBERED_LINES = 16_384  # What each does is kept. Their trees are larger, and fewer are kept.
MAX_REMEMBERED_CHARS = 500  # A longer line is parsed each time, as its tree could be large.
MAX_SUBCOMMANDS = 3
MAX_ROLE_NAMES = 1000  # Per role, in the configuration.

# Declared probes. docs/probes.md lists these.
MAX_LIVE_SESSIONS = 32  # In one request for an agent's notices.
MAX_HYPOTHESIS_ID_CHARS = 64
MAX_PATTERN_CHARS = 200
MAX_PATTERNS = 64  # In one field of a matcher.
MAX_MATCHERS = 8  # In one parameter.
MAX_REMEMBERED_SUBJECTS = 500  # Per session: the files or keys that `same` tells apart.
MAX_WAITING_CALLS = 100  # Per session, waiting for what should follow them.

# Reading files. docs/ingest.md lists them for users.
MAX_DETECTION_RECORDS = 1000  # A file must show its format within this many records.
MAX_OPEN_CALLS = 10_000  # Per file: calls that await a result.
MAX_QUEUED_EVENTS = 10_000  # Per file: events that wait their turn behind an open call.
MAX_EARLY_RESULTS = 1000  # Per file: results that await their call.
MAX_UNPACKED_FREELY = 32 * 1024 * 1024  # A compressed file may unpack to this,
MAX_UNPACKED_RATIO = 200  # and this many times its own size.
MAX_BAD_LINES_IN_A_ROW = 10_000  # The rest of such a run is not listed line by line.

MAX_RULES_FILE_BYTES = 4 * 1024 * 1024  # Read at all. The budget for adding to it is far smaller.

MAX_SWEEP_VALUES = 50

# Auditing instruction files. docs/rules.md lists these.
MAX_INSTRUCTION_BYTES = 512 * 1024
MAX_INSTRUCTION_FILES = 1000
MAX_INSTRUCTION_VERSIONS = 500  # Commits read to date the rules.
MAX_FRONT_MATTER_CHARS = 10_000
MAX_AUDIT_CHECKS = 500
MAX_REPORT_AUDIT_CALLS = 3000  # A report judges rules against the latest sessions that hold this many.

# Experiments. docs/experiments.md lists them for users.
MAX_EXPERIMENT_COMMAND_CHARS = 120  # In an event.
MAX_RUN_COMMAND_CHARS = 16_000
MAX_REPEATS = 1000
MAX_PROTECTED_PATHS = 100
MAX_METRICS = 32  # Secondary ones, in one run.
MAX_METRIC_VALUE = 1e100  # So that sums and squares stay finite.
MAX_OUTPUT_BYTES = 16 * 1024  # The end of each of a command's two streams.
MAX_EXPERIMENT_LOG_BYTES = 64 * 1024 * 1024
MAX_SNAPSHOT_FILE_BYTES = 100 * 1024 * 1024  # A larger file is neither saved nor reverted.

# The HTTP API. docs/http.md lists these.
MAX_BODY_BYTES = 16 * 1024 * 1024  # As sent, and again once decompressed.
MAX_JSON_BODY_BYTES = 1024 * 1024  # Any body but a batch of events.
MAX_BODY_SECONDS = 60
MAX_BATCH_EVENTS = 20_000
MAX_PUBLISHERS = 32  # Batches that one server works on at once.
MAX_BATCH_HYPOTHESES = 1000
MAX_LISTED_COLLISIONS = 10_000

# OpenTelemetry. docs/events.md lists these.
MAX_OTLP_ITEMS = 100_000  # Spans or log records in one request, and spans remembered for one file.
MAX_OTLP_PARTS = 2_000_000  # Nested messages in one request. Each costs far more memory than its bytes.
MAX_SPAN_ANCESTORS = 100
MAX_KEPT_SPANS = 1000  # From one visit to a file until the next, beside those above a waiting call.
MAX_WAITING_SPAN_BYTES = 128 * 1024 * 1024  # In the database.
MAX_WAITING_TRACE_BYTES = 8 * 1024 * 1024

# Moving from the DSH plugins. docs/ingest.md lists these.
MAX_IMPORTED_NOTE_CHARS = 50_000
MAX_IMPORTED_DETAIL_BYTES = 16 * 1024  # Of one piece of evidence. Past it, only a summary is kept.

# Hooks. docs/harnesses.md lists these.
MAX_SPOOL_ENTRIES = 2000  # Runs of a hook that the background process has not yet taken.
MAX_SPOOL_ENTRY_BYTES = 256 * 1024
MAX_OUTBOX_BYTES = 64 * 1024 * 1024  # Events that wait for their destination.
MAX_CONTEXT_CHARS = 6000  # Of notices in one step. Harnesses move longer context into a file.
MAX_RULES_IN_FORCE = 1000
MAX_HARNESS_SETTINGS_BYTES = 64 * 1024 * 1024  # Claude Code keeps history in its settings.

# Discovery. docs/discover.md lists these.
MAX_DISCOVERY_CALLS = 100_000  # The newest ones in scope are read.
MAX_COSTED_VIOLATIONS = 2000
HUGE_RESULT_CHARS = 20_000

# Trials. docs/analysis.md lists these.
MAX_RUNNING_TRIALS = 10  # For one agent.
MAX_TRIAL_RULES_CHARS = 3000  # Of those together. With a step's notices, a harness still shows them whole.
MAX_TRIAL_SESSIONS = 10_000
