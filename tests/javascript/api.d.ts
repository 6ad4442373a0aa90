// The commands' types, for use in JSDoc: `Api.Result<"landings.list">`. check.js generates commands.d.ts.

declare namespace Api {
  type Commands = import("./commands.js").Commands;
  type Action = keyof Commands;
  type Args<A extends Action> = Closed<Commands[A]["args"]>;
  type Result<A extends Action> = Commands[A]["result"];
  type Project = Result<"projects.list">["projects"][number];

  /** To TypeScript, an object type with no fields would allow any field. */
  type Closed<T> = keyof T extends never ? Record<string, never> : T;
  type ActionWithoutRequiredArgs = { [A in Action]: {} extends Args<A> ? A : never }[Action];

  /** A function that runs a command. `More` is what it takes after the command's arguments. */
  interface Call<More extends unknown[] = []> {
    <A extends ActionWithoutRequiredArgs>(action: A): Promise<Result<A>>;
    <A extends Action>(action: A, args: Args<A>, ...more: More): Promise<Result<A>>;
  }
}
