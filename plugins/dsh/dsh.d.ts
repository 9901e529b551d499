// The part of DSH 0.2.1 that the plugin uses. A plugin outside a profile cannot import DSH's own packages.

export interface Block {
  type: string;
  text?: string;
}

export interface Message {
  id: string;
  role: string;
  content: Block[];
  source: { kind: string; model?: string; form?: string; summary?: string; baseline?: boolean };
}

export interface Session {
  header: {
    id: string;
    cwd?: string;
    delegationDepth?: number;
    origin?: string;
    parentSession?: string;
    isSeeded?: boolean;
  };
}

export interface SessionEvent {
  type: string;
  time: number;
  data: Partial<Message> & {
    message?: Message;
    callId?: string;
    subCallId?: string;
    compactionId?: string;
    turn?: number;
    step?: number;
    cwd?: string;
    model?: string;
    usage?: unknown;
  };
}

export interface Agent {
  session: Session;
  status: string;
  followup(message: Message): void;
}

export interface Execution {
  callId: string;
  name: string;
  arguments: unknown;
  agent?: Agent;
  signal: AbortSignal;
}

export interface Result {
  isError: boolean;
  content: Block[];
  error?: { info?: { code?: string } };
  meta?: unknown;
}

export type StepDecision = { kind: "reject" } | { kind: "enter"; messages: Message[] };

interface Events {
  "session/event": (session: Session, event: SessionEvent) => void;
  "session/disposed": (session: Session) => void;
  "tools/result": (execution: Execution, result: Result) => void;
  "agent/turn-stopping": (turn: { agent: Agent }) => Promise<void>;
  "agent/pre-step": (
    step: { agent: Agent; step: number; signal: AbortSignal },
    next: () => Promise<StepDecision>,
  ) => Promise<StepDecision>;
}

interface Collected {
  readFrom(offset: number): { text: string };
}

export interface Policy {
  mode: string;
  workspaceRoot: string;
}

interface Services {
  sandboxPolicy: { resolve(request: { session?: Session }): Policy };
  sandbox: { confine(argv: string[], policy: Policy, signal: AbortSignal): Promise<{ argv: string[] }> };
  workingDirectory: { ensure(agent: Agent, signal: AbortSignal): Promise<string> };
  subprocess: {
    spawn(spec: {
      argv: string[];
      cwd: string;
      stdio: { stdin: { data: string }; stdout: { maxBytes: number }; stderr: { maxBytes: number } };
      graceMs: number;
      signal: AbortSignal;
    }): { done: Promise<{ exitCode: number | null }>; collected: { stdout: Collected; stderr: Collected } };
  };
}

export interface Context {
  on<Name extends keyof Events>(name: Name, listener: Events[Name]): void;
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  effect(start: () => () => Promise<void>): void;
  logger: { warn(message: string): void };
  tools: {
    register(tool: {
      name: string;
      description: string;
      parameters: object;
      output: { schema: object; render(args: unknown, value: string): Block[] };
      execute(args: unknown, execution: Execution): Promise<string>;
    }): void;
  };
}
