import * as inferred from "./scope.inferred.js";

export type Scope = Omit<typeof inferred.personalScope, "call"> & { call: Api.Call<[commandId?: string]> };

export function projectScope(projectId: string): Scope;
export const personalScope: Scope;
