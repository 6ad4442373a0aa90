export * from "./api.inferred.js";

export const command: Api.Call<[options?: { projectId?: string; commandId?: string }]>;
