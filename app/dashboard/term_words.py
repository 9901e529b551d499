"""What the forms call each kind of probe, parameter and condition. Others go by their own names."""

KINDS = {
    "tool-failure-rate": "How often tool calls fail.",
    "read-repeat": "How often a file is read again soon after.",
    "plan-before-action": "How often a burst of calls begins with no plan.",
    "probe-before-action": "How often a burst of changes begins with no inspection command.",
    "claim-vs-evidence": "Whether something that is said to be scheduled ever runs.",
    "claim-backed": "Whether a claim such as “the tests pass” is backed by a run.",
    "only-after": "Some calls come only after others: a commit after a test.",
    "followed-by": "Some calls are followed by others, or never are: an edit by a test.",
    "share": "The share of some calls among others: grep among searches.",
    "never": "Some calls never happen: a forced push.",
}

PARAMETERS = {
    "tool": "Tool",
    "failureRateAbove": "Failure rate from which a failure is counted as evidence, 0 to 1",
    "minSamples": "Calls for each piece of evidence of a low rate",
    "windowMs": "Window of time",
    "repeatCount": "Reads of one file that make a repeat",
    "redundantOnly": "Only reads of unchanged lines that were read before",
    "burstGapMs": "Pause that ends a burst",
    "minSteps": "Fewest calls in a burst",
    "planWindowMs": "Greatest age of the plan",
    "minActions": "Fewest changes in a burst",
    "probeWindowMs": "Greatest age of the inspection",
    "subject": "Subject of the claims",
    "claimWindowMs": "Time over which claims add up",
    "minArranged": "Claims that call for a proof",
    "claimCheckIntervalMs": "Time between checks",
    "action": "The calls to judge",
    "never.action": "The calls that break the rule",
    "never.among": "The calls that keep it",
    "share.among": "The calls to count",
    "of": "Those of them that are violations",
    "after": "What has to come first",
    "resetBy": "What cancels that",
    "onlyIf": "Judge only if this came since the last",
    "excusedBy": "What may have done it out of sight",
    "then": "What has to follow",
    "before": "What ends the wait early",
    "same": "Both are about the same",
    "windowCalls": "Later calls to wait for",
    "identical": "It has to repeat the same call",
    "never": "Being followed is the violation",
    "sameBatch": "Calls that were chosen together count",
}

# Each with an example. The first four are always shown.
CONDITIONS = {
    "command": ("Shell command", "git commit"),
    "tool": ("Tool", "mcp__*"),
    "path": ("File or folder", "src/*.py"),
    "outcome": ("Outcome", ""),
    "role": ("Role of the tool", ""),
    "check": ("A run of", ""),
    "flag": ("Flag", "--no-verify"),
    "error": ("Error line", "*not found*"),
    "cwd": ("Folder that it ran in", "services/api"),
    "branch": ("Git branch", "main"),
    "edit": ("Edits source files", ""),
    "exact": ("The command has no more words", ""),
    "piped": ("Reads another command's output", ""),
    "refused": ("Was refused", ""),
    "ran": ("Surely ran", ""),
    "hidden": ("A failed check in a call that succeeded", ""),
    "largerThan": ("Result of more characters than", "20000"),
    "message": ("No call, but a message from", ""),
    "claim": ("No call, but a claim about", "refunded"),
    "turnEnd": ("No call, but the end of a turn", ""),
}


def parameter_label(kind: str, name: str) -> str:
    return PARAMETERS.get(f"{kind}.{name}") or PARAMETERS.get(name, name)
