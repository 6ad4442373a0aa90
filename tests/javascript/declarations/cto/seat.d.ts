import * as inferred from "./seat.inferred.js";

export interface Seat extends Omit<inferred.Seat, "project" | "call"> {
  project: Api.Project;
  call: Api.Call;
}

export const Seat: new (project: Api.Project) => Seat;
