"""The tools of each harness, by role. Names are separated by spaces."""

from ..light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .names import ToolRole

HARNESS_TOOLS: dict[str, dict["ToolRole", str]] = {
    "claude-code": {
        "shell": "Bash PowerShell Monitor",
        "read": "Read NotebookRead ReadMcpResourceTool",
        "search": "Grep Glob LS LSP",
        "probing": "WebFetch WebSearch BashOutput TaskOutput ListMcpResourcesTool CronList",
        "mutating": "Edit MultiEdit Write NotebookEdit",
        "planning": "TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet EnterPlanMode ExitPlanMode",
        "ask": "AskUserQuestion",
        "delegate": "Task Agent SendMessage Workflow",
        "neutral": "Skill SlashCommand ToolSearch ScheduleWakeup KillShell KillBash TaskStop CronCreate "
        "CronDelete EnterWorktree ExitWorktree",
    },
    "codex": {
        "shell": "shell shell_command exec_command local_shell container.exec",
        "read": "view_image read_file read_mcp_resource",
        "search": "grep_files list_dir",
        "probing": "web_search web_search_call list_mcp_resources list_mcp_resource_templates",
        "mutating": "apply_patch",
        "planning": "update_plan Plan",
        "ask": "request_user_input",
        "delegate": "spawn_agent wait_agent send_message send_input followup_task resume_agent close_agent",
        "neutral": "exec write_stdin tool_search",
    },
    "dsh": {
        "shell": "bash pwsh wsl terminal_send",
        "read": "read read_image",
        "search": "glob grep lsp",
        "probing": "web_fetch web_search recall memory_recall memory_search job_output job_list "
        "terminal_read terminal_list list_agents session_event_read cordis_inspect_query cordis_inspect_self",
        "mutating": "edit write str_replace_editor",
        "planning": "todo_write exit_plan_mode get_goal update_goal create_goal",
        "ask": "ask_user_question telegram_ask",
        "delegate": "subagent subagent_fork subagent_codex workflow send_message spawn_teammate",
        "neutral": "run_code skill report terminal_open terminal_signal terminal_close job_kill "
        "cordis_define cordis_undefine cordis_run",
    },
    "copilot": {
        "shell": "bash powershell",
        "read": "view show_file",
        "search": "grep rg glob",
        "probing": "web_fetch web_search read_bash list_bash read_powershell list_powershell read_agent",
        "mutating": "create edit apply_patch str_replace_editor",
        "planning": "update_todo exit_plan_mode",
        "ask": "ask_user",
        "delegate": "task",
        "neutral": "report_intent skill sql store_memory task_complete write_bash stop_bash "
        "write_powershell stop_powershell",
    },
    "gemini-cli": {
        "shell": "run_shell_command",
        "read": "read_file read_many_files read_mcp_resource",
        "search": "glob grep_search search_file_content list_directory",
        "probing": "google_web_search web_fetch get_internal_docs list_mcp_resources",
        "mutating": "replace write_file",
        "planning": "write_todos enter_plan_mode exit_plan_mode",
        "ask": "ask_user",
        "delegate": "invoke_agent delegate_to_agent codebase_investigator",
        "neutral": "activate_skill save_memory update_topic complete_task",
    },
    "opencode": {
        "shell": "bash",
        "read": "read",
        "search": "glob grep list lsp",
        "probing": "webfetch websearch codesearch",
        "mutating": "edit multiedit write patch apply_patch",
        "planning": "todowrite todoread plan_enter plan_exit",
        "ask": "question",
        "delegate": "task",
        "neutral": "skill invalid batch",
    },
}

# A saved conversation may be any agent's. These are the tools of Terminus and OpenHands, and names that are
# safe to take from the harnesses above.
HARNESS_TOOLS["atif"] = HARNESS_TOOLS["messages"] = {
    "shell": "bash_command execute_bash",
    "read": "read_many_files",
    "search": "grep_search search_file_content",
    "probing": "google_web_search webfetch websearch",
    "planning": "task_tracker write_todos todowrite todoread",
    "neutral": "think finish mark_task_complete execute_ipython_cell",
}

# Their tools' names are too common, such as `create` and `sql`, to say anything of another agent's.
ONLY_THEIR_OWN = frozenset({"copilot", "gemini-cli", "opencode", "atif", "messages"})

COMMON_TOOLS: dict["ToolRole", str] = {
    "shell": "sh zsh powershell cmd run_command run_shell_command execute_command",
    "read": "view_file",
    "search": "list_directory search_files",
    "probing": "fetch fetch_url",
    "mutating": "write_file edit_file create_file delete_file str_replace_based_edit_tool",
    "ask": "ask_user",
}

# Their `command` argument is `view` for a read, and anything else for an edit.
EDITORS = frozenset({"str_replace_editor", "str_replace_based_edit_tool"})

# Neutral tools that run no code of the agent's, so they leave files alone.
HARMLESS = frozenset(
    {"Skill", "ToolSearch", "ScheduleWakeup", "CronCreate", "CronDelete", "tool_search", "skill", "report"}
    | {"report_intent", "sql", "store_memory", "task_complete", "stop_bash", "stop_powershell"}
    | {"activate_skill", "save_memory", "update_topic", "complete_task", "invalid"}
    | {"think", "finish", "mark_task_complete"}
)
