import * as inferred from "./board.inferred.js";

interface Entry {
  key: string;
  title: string;
  url: string;
  chat: Api.Result<"work.list">["chats"][number] | null;
  lane: Api.Result<"lanes.list">["lanes"][number];
}

type Declared = "project" | "entries" | "landings" | "plans" | "call" | "change";

export interface Board extends Omit<inferred.Board, Declared> {
  project: Api.Project;
  entries: Entry[];
  landings: Api.Result<"landings.list">;
  plans: Api.Result<"plans.list">["plans"];
  call: Api.Call;
  change: Api.Call;
}

export const Board: new (project: Api.Project, socket: import("../chat/socket.js").Socket) => Board;
