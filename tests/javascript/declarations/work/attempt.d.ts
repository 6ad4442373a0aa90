export * from "./attempt.inferred.js";

export function resultView(result: Api.Result<"landings.get">["results"][number]): HTMLDetailsElement;
