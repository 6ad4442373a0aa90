import { loopbackWarning, personRow, rowButton, shownOnce } from "../../account/parts.js";
import { command } from "../../core/api.js";
import { boot } from "../../core/boot.js";
import { fill, h, region } from "../../core/dom.js";
import { asArguments } from "../../core/field-errors.js";
import { shortTime } from "../../core/format.js";
import { Outcome, actionForm, block, confirmed, field, hint, initial, select } from "../../core/widgets.js";

const ROLES = { viewer: "Viewer", member: "Member", owner: "Owner" };
const LIFETIMES = { 1: "1 hour", 24: "1 day", 168: "7 days", 720: "30 days" };
const ABOUT_ROLES = "Viewers read. Members also write, delegate and approve. Owners also manage the team and its settings.";

export function teamSection(seat) {
  const members = region("ul", { class: "people", "aria-label": "Members" });
  const invitations = region("ul", { class: "people", "aria-label": "Open invitations" });
  const outcome = new Outcome();

  async function refresh() {
    const team = await seat.call("team.list");
    members.show(team.members, () => team.members.map(memberRow));
    invitations.show(team.invitations, () => team.invitations.map(invitationRow));
  }

  function memberRow({ name, role }) {
    const isMe = name === boot.user.name;
    const shown = seat.isOwner ? rolePicker(name, role) : h("span", { class: "tag" }, ROLES[role]);
    const way = isMe ? rowButton("Leave", seat.project.name, leave) : rowButton("Remove", name, () => remove(name));
    return personRow(initial(name), isMe ? `${name} (you)` : name, null, shown, (isMe || seat.isOwner) && way);
  }

  function rolePicker(name, role) {
    const picker = select(ROLES, role, { "aria-label": `Role of ${name}`, onchange: () => outcome.of(change) });
    async function change() {
      try {
        await seat.call("team.setRole", { name, role: picker.value });
      } catch (error) {
        picker.value = role;
        throw error;
      }
      await refresh();
      return `${name} is now ${picker.value === "owner" ? "an" : "a"} ${picker.value}.`;
    }
    return h("div", { class: "field" }, picker);
  }

  function remove(name) {
    const consequence = "They lose this project at once, and their running turns and schedules end. What they wrote stays.";
    confirmed({ title: `Remove ${name}?`, consequence, label: "Remove" }, () =>
      seat.call("team.remove", { name }).then(refresh),
    );
  }

  function leave() {
    const { id, name } = seat.project;
    confirmed({ title: `Leave ${name}?`, consequence: "To come back, you need an invitation.", label: "Leave" }, () =>
      command("projects.leave", { id }),
    );
  }

  function invitationRow({ id, role, note, inviter, expiresAt }) {
    const title = note || "Anyone with the link";
    const withdraw = () => outcome.of(() => seat.call("team.withdrawInvitation", { id }).then(refresh));
    const details = `${ROLES[role]} · from ${inviter} · until ${shortTime(expiresAt)}`;
    return personRow(null, title, details, rowButton("Withdraw", `the invitation for ${title}`, withdraw));
  }

  const inviting = seat.isOwner && block("Invite someone", null, inviteForm(seat, refresh), invitations.element);
  return {
    content: h("div", { class: "stack" }, members.element, outcome.element, hint(ABOUT_ROLES), inviting),
    refresh,
  };
}

function inviteForm(seat, refresh) {
  const [note, role, hours] = [h("input", { maxLength: 100 }), select(ROLES, "member"), select(LIFETIMES, "168")];
  asArguments({ note, role, hours });
  const link = h("div", { class: "stack tight" });
  async function action() {
    const { url } = await seat.call("team.invite", {
      note: note.value.trim(),
      role: role.value,
      hours: Number(hours.value),
    });
    const advice = hint("Send it to one person. It works once, and won’t be shown again. To write to a model, they need an API key or a local model on this server, since a subscription serves only its owner.");
    fill(link, shownOnce(url, "Copy link"), advice, loopbackWarning(url, "Another computer"));
    note.value = "";
    await refresh();
  }
  const choices = h("div", { class: "field-row" }, field("Role", role), field("Valid for", hours));
  return [actionForm({ label: "Create link", action }, field("For whom (optional)", note), choices), link];
}
