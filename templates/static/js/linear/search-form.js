import { fill, h, setText } from "../core/dom.js";
import { Outcome, button, field, fold } from "../core/widgets.js";

const TYPING_PAUSE_MS = 600; // Linear allows 30 searches a minute
const STATE_TYPES = [
  ["triage,backlog,unstarted,started", "Open"],
  ["triage", "Triage"],
  ["backlog", "Backlog"],
  ["unstarted", "Not started"],
  ["started", "Started"],
  ["completed", "Completed"],
  ["canceled,duplicate", "Cancelled"],
];
const PRIORITIES = [
  [1, "Urgent"],
  [2, "High"],
  [3, "Medium"],
  [4, "Low"],
  [0, "No priority"],
];

/** The words and filters. `onSearch(criteria)` gets null when there are none. */
export function searchForm(seat, onSearch, signal) {
  const words = h("input", { type: "search", maxLength: 500, placeholder: "Search issues", "aria-label": "Search issues" });
  const [team, project, state, assignee, priority] = [[], [], STATE_TYPES, [], PRIORITIES].map((choices) =>
    offer(h("select"), choices),
  );
  const archived = h("input", { type: "checkbox" });
  const [count, usersOutcome] = [h("span", { class: "count" }), new Outcome()];
  let timer;

  function readFilters() {
    const filters = {
      teamKey: team.value,
      projectId: project.value,
      stateTypes: state.value && state.value.split(","),
      assigneeId: assignee.value,
      priority: priority.value && Number(priority.value),
      includeArchived: archived.checked || "",
    };
    return Object.entries(filters).filter(([, value]) => value !== "");
  }

  function search() {
    clearTimeout(timer);
    const criteria = [...readFilters(), ...(words.value.trim() ? [["query", words.value.trim()]] : [])];
    onSearch(criteria.length ? Object.fromEntries(criteria) : null);
  }

  function onInput() {
    const inUse = readFilters().length;
    setText(count, String(inUse || ""));
    clear.hidden = !inUse;
    clearTimeout(timer);
    timer = setTimeout(search, inUse || words.value.trim() ? TYPING_PAUSE_MS : 0);
  }

  function clearFilters() {
    for (const select of [team, project, state, assignee, priority]) select.value = "";
    archived.checked = false;
    team.focus();
    onInput();
  }

  function offerUsers(users) {
    offer(assignee, [["me", "The connected user"], ["none", "Nobody"], ...users.map(({ id, name }) => [id, name])]);
  }

  async function loadUsers() {
    const { users, warnings } = await seat.call("cto.getLinearUsers");
    offerUsers(users);
    return warnings.join(" ");
  }

  const clear = Object.assign(button("Clear filters", clearFilters, "small quiet"), { hidden: true });
  const selects = Object.entries({ Team: team, Project: project, State: state, Assignee: assignee, Priority: priority });
  const filters = fold(
    ["Filters", count],
    selects.map(([label, select]) => field(label, select)),
    h("label", { class: "check" }, archived, "Archived too"),
    clear,
    usersOutcome.element,
  );
  const onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  offerUsers([]);
  filters.addEventListener("toggle", () => filters.open && usersOutcome.of(loadUsers));
  signal.addEventListener("abort", () => clearTimeout(timer));
  const props = { class: "issue-search", role: "search", onsubmit, oninput: onInput };
  return {
    element: h("form", props, h("div", { class: "field" }, words), filters),
    offer({ teams, projects }) {
      offer(team, teams.map(({ key, name }) => [key, name]));
      offer(project, projects.map(({ id, name }) => [id, name]));
    },
  };
}

/** What is chosen stays so, also if Linear no longer lists it. */
function offer(select, choices) {
  const [chosen] = select.selectedOptions;
  const all = [["", "Any"], ...choices];
  if (chosen && !all.some(([value]) => String(value) === chosen.value)) all.push([chosen.value, chosen.text]);
  if (select.dataset.choices === JSON.stringify(all)) return select;
  select.dataset.choices = JSON.stringify(all);
  fill(select, all.map(([value, label]) => h("option", { value }, label)));
  select.value = chosen?.value ?? "";
  return select;
}
