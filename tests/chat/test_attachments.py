import base64
import io
import re
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from adeproj.chat.attachments import images, showing, store
from adeproj.chat.attachments.sniffing import sniff
from adeproj.chat.context.budget import Budget
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.inputs.screening import attempt_in
from adeproj.chat.models import Attachment, Turn
from adeproj.commands.dispatch import dispatch
from adeproj.providers.protocol import Effect
from adeproj.walls.judge.calls import judge
from tests.support.documents import pdf
from tests.support.model_server import Reply
from tests.support.personal import Personal, new_user, picture, upload

PNG = picture()
ENCODED = base64.b64encode(PNG).decode()


def save(user, **args):
    reply = dispatch(user, "personalChats.saveTempAttachment", {"args": args}).body
    return reply.get("result") or reply["error"]["message"]


def attach(chat, data, filename):
    if isinstance(chat, Personal):
        return chat.call("chat.saveTempAttachment", upload(data, filename))
    return chat.product.call("chat.saveTempAttachment", upload(data, filename), projectId=chat.project_id)


def say(chat, text, *attachments):
    turn = chat.call("chat.send", {"text": text, "attachments": attachments})["turnId"]
    assert chat.ending(turn) == "completed"
    return turn


def test_the_type_is_sniffed_whatever_the_name_says(owner):
    for args in ({"dataUrl": f"data:image/jpeg;base64,{ENCODED}"}, {"base64": ENCODED, "mimeType": "text/plain"}):
        saved = save(owner, **args, filename="C:\\Photos\\../notes.txt")
        assert (saved["type"], saved["mimeType"], saved["filename"]) == ("image", "image/png", "notes.txt")
    assert save(owner, **upload(b"<svg onload='x()'/>", "a.svg"), mime="image/svg+xml")["mimeType"] == "text/plain"
    assert save(owner, **upload(b"x" * 10 * 2**20, "largest.txt"))["size"] == 10 * 2**20


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (lambda: upload(b"x" * (10 * 2**20 + 1), "big.txt"), "10 MiB"),
        (lambda: upload(b"", "empty.txt"), "empty.txt has 0 bytes"),
        (lambda: upload(picture(size=(400, 400))[:-200], "cut.png"), "cut.png is a damaged image"),
        (
            lambda: upload(b"\x7fELF\0\0\0\1", "a.out"),
            "a.out is not text, since it holds NUL bytes. You can attach text, PDFs",
        ),
        (lambda: upload(b"<html>", "a.png") | {"mime": "image/png"}, "is no image"),
        (lambda: {"data": "not base64!"}, "not base64"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(owner, args, cause):
    assert cause in save(owner, **args())


def test_a_photo_reaches_the_model_upright_small_and_without_its_metadata():
    (exif := Image.Exif())[0x0112] = 6
    photo = sniff(picture("JPEG", (4000, 2000), exif=exif), "a")
    shown = Image.open(io.BytesIO(photo.rendition))
    assert (shown.size, dict(shown.getexif()), photo.rendition_type) == ((1000, 2000), {}, "image/jpeg")
    assert [sniff(picture(kind), "a").rendition_type for kind in ("PNG", "GIF", "WEBP")] == [
        "",
        "image/png",
        "image/png",
    ]


def test_a_photo_with_malformed_metadata_is_taken_and_shown_upright():
    (exif := Image.Exif()).update({0x0112: 6, 0x010F: "Maker"})
    maker, resolution = b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02"  # tags of the type text, which a resolution is not
    photo = sniff(picture("JPEG", exif=exif).replace(maker, resolution), "a")
    assert Image.open(io.BytesIO(photo.rendition)).size == (30, 40)


def test_a_place_in_a_photos_xmp_does_not_reach_the_model():
    photo = sniff(picture("JPEG", xmp=b"<exif:GPSLatitude>69,39N</exif:GPSLatitude>"), "a")
    assert b"69,39N" not in (photo.rendition or photo.original)


def pieces_of(data):
    return [Image.open(io.BytesIO(piece)) for piece in Attachment(**vars(sniff(data, "a"))).pictures]


@pytest.mark.parametrize(
    ("size", "sizes"),
    [
        ((1170, 2532), {(924, 2000)}),
        ((1280, 12_000), {(1280, 1387), (1280, 1384)}),
        ((2800, 8520), {(1400, 1460)}),
        ((5760, 1080), {(1485, 1080)}),
    ],
)
def test_a_long_image_goes_in_legible_pieces(size, sizes):
    assert {piece.size for piece in pieces_of(picture(size=size))} == sizes


def test_each_line_of_a_tall_page_is_whole_in_some_piece():
    page = Image.new("RGB", (20, 6000))
    for line in range(150):
        page.paste((line, 0, 0), (0, line * 40, 20, line * 40 + 40))
    page.save(file := io.BytesIO(), "PNG")
    whole = [colour[0] for piece in pieces_of(file.getvalue()) for count, colour in piece.getcolors() if count == 800]
    assert set(whole) == set(range(150))


def test_no_more_pieces_go_than_fit_and_the_model_is_told(owner, thread):
    saved = store.save(owner, thread.project_id, picture(size=(1280, 12_000)), filename="a.png", claimed_type="")
    turn = Turn(session=thread, attachments=[store.describe(saved).dump()])
    roomy, tight = (showing.show([turn], Budget(window), with_images=True)[turn.pk] for window in (128_000, 8192))
    assert (len(roomy.images), len(tight.images)) == (9, 2)
    assert ("Only the first" in roomy.text, "Only the first 2 fit" in tight.text) == (False, True)
    assert roomy.omissions == []
    assert tight.omissions == ["The model was not given all of a.png. Only 2 of its 9 pieces fit the window."]


def test_the_agents_copy_of_a_photo_is_full_size_and_tells_no_place():
    (exif := Image.Exif()).update({0x0112: 6, 0x010F: "Tromsø Cameras"})
    bare = images.without_metadata(picture("JPEG", (3000, 2000), exif=exif, xmp=b"69,39N"))
    assert (Image.open(io.BytesIO(bare)).size, b"Cameras" in bare, b"69,39N" in bare) == ((2000, 3000), False, False)
    assert images.without_metadata(PNG) == PNG


def test_the_agent_runs_a_script_over_a_file_even_after_a_compaction(product, model):
    chat = Personal(product, permissionMode="full-auto")
    say(chat, "Keep this", attach(chat, "Köln;12\r\nMünchen;30\r\n".encode("cp1252"), "Umsatz $(Q1).csv"))
    (path,) = re.findall(r"saved as (\S+)\]", model.turns("Keep this")[0].conversation)
    shutil.rmtree(product.home / "homes" / chat.session_id)
    chat.call("chat.compact")
    script = f"awk -F';' '{{ sum += $2 }} END {{ print $1 \"=\" sum }}' {path}"
    model.on("Add it up", Reply(calls=[("bash", {"command": script}), ("read", {"path": path})]))
    turn = say(chat, "Add it up")
    asked = model.turns("Add it up")[0]
    assert ("Köln" in asked.text, path.partition("/attachments/")[2] in asked.system) == (False, True)
    results = {each["tool"]: each["result"] for each in chat.events("tool_result", turn)}
    assert ("München=42" in results["bash"], results["read"]) == (True, "Köln;12\nMünchen;30\n")


def test_with_no_sandbox_the_files_can_be_read_but_nothing_beside_them(tmp_path, settings):
    settings.ADE_HOME = tmp_path / "state"
    (folder := settings.ADE_HOME / "homes/1/attachments").mkdir(parents=True)
    (folder / "link").symlink_to(settings.ADE_HOME / "secret-key")

    def outcome(kind, name):
        workspace = Workspace(folder=tmp_path / "work", writable=True)
        attempt = attempt_in(workspace, None, kind, {}, Effect(kind, (folder / name,)))
        return judge(replace(attempt, readable=(folder,), sandboxed=False)).outcome

    assert [outcome("read", name) for name in ("a.csv", "link", "../.claude")] == ["allow", "deny", "deny"]
    assert outcome("write", "a.csv") == "deny"


def test_search_finds_a_file_by_its_name_and_its_text_and_a_chat_by_its_title(embedded, model):
    chat = Personal(embedded, new_user(embedded))
    turn = say(chat, "Have a look", attach(chat, b"filler\n" * 9000 + b"Wombats dig", "burrow_plan.txt"))
    chat.call("chat.updateSession", {"title": "Garden troubles"})

    def found(query, **more):
        rows = chat.call("chat.search", {"query": query, **more})["rows"]
        return [(row["kind"], row["filename"], (row["place"] or {}).get("turnId")) for row in rows]

    assert found("wombat") == found("burrow_plan.txt") == [("file", "burrow_plan.txt", turn)]
    assert found("trouble garden") == found("garden trou", typing=True) == [("title", None, None)]
    assert found("garden party") == found("garden trou") == []


def test_a_projects_chat_is_found_by_its_title_by_its_team_alone(cto):
    made = cto.call("chat.create", {"title": "Wombat burrows", "provider": "api", "model": "local/alpha"})

    def found(token=None, **more):
        reply = cto.product.call("search.query", {"query": "wombat"} | more, token=token)
        return [each["sessionId"] for each in reply["chats"]]

    assert (found(), found(new_user(cto.product)), found(kinds=["fact"])) == ([made["sessionId"]], [], [])
    assert (found(since="2020-01-01"), found(until="2020-01-01")) == ([made["sessionId"]], [])


def test_the_cto_finds_a_file_and_its_team_downloads_the_document(cto, model):
    file = attach(cto, document := pdf("Invoice 7741 is due in May"), "bill.pdf")
    turn = say(cto, "File this", file)
    (row,) = cto.call("cto.searchMemory", {"query": "7741", "kinds": ["file"]})["rows"]
    assert (row["filename"], row["place"]["turnId"]) == ("bill.pdf", turn)
    reply = cto.product.http.get(file["url"], headers={"Authorization": f"Bearer {cto.product.token}"})
    assert (reply.content, reply.headers["Content-Disposition"]) == (document, 'attachment; filename="bill.pdf"')


def test_the_cto_sees_an_image_and_a_file_and_only_its_team_reads_them_back(cto, model):
    image, notes = attach(cto, PNG, "plan.png"), attach(cto, b"Ship on Friday", "notes.txt")
    viewer, stranger = cto.add_user("onlooker", "viewer"), new_user(cto.product)

    def fetch(file, token):
        return cto.product.http.get(file["url"], headers={"Authorization": f"Bearer {token}"})

    assert fetch(image, viewer).status_code == 404  # it is not sent yet
    turn = say(cto, "", image, notes)
    say(cto, "And now?")
    assert all(ENCODED in request.text and "Ship on Friday" in request.text for request in model.turns("plan.png"))
    assert len(model.turns("plan.png")) == 2
    assert cto.events("user_message", turn)[0]["attachments"] == [image, notes]
    assert (fetch(image, viewer).content, fetch(image, stranger).status_code) == (PNG, 404)
    assert fetch(notes, viewer).headers["Content-Type"] == "text/plain; charset=utf-8"
    read = cto.product.call("chat.getImageDataUrl", {"path": image["path"]}, projectId=cto.project_id, token=viewer)
    assert read["dataUrl"] == f"data:image/png;base64,{ENCODED}"


def test_a_path_is_only_ever_one_of_the_store(embedded, model, tmp_path):
    (tmp_path / "secret.png").write_bytes(PNG)
    chat, foreign = Personal(embedded), attach(Personal(embedded, new_user(embedded)), PNG, "a.png")
    for path in (str(tmp_path / "secret.png"), "attachments/../secret-key", foreign["path"]):
        assert "no such attachment" in chat.refusal("chat.getImageDataUrl", {"path": path})
        assert "no such attachment" in chat.refusal("chat.send", {"text": "Look", "attachments": [{"path": path}]})
    assert chat.events() == []


def test_a_long_file_is_clipped_and_the_model_can_read_on(embedded, model):
    chat = Personal(embedded)
    file = attach(chat, b"filler\n" * 20_000 + b"The last word", "log.txt")
    rest = {"id": file["path"].removeprefix("attachments/").replace("-", ""), "offset": 139_990}
    model.on("Read it", Reply(calls=[("readToolOutput", rest)]))
    say(chat, "Read it", file)
    first, second = model.turns("Read it")
    assert (rest["id"] in first.text, "last word" in first.text, "last word" in second.text) == (True, False, True)
    (notice,) = chat.events("system_notice")
    assert notice["noticeKind"] == "attachment_partial"
    assert notice["message"].startswith("The model was not given all of log.txt. It is long, so the model got about")


def test_a_model_that_cannot_see_images_says_so_once_and_still_answers(embedded, model):
    chat = Personal(embedded)
    model.on(ENCODED, Reply(error=(500, {"error": {"message": "image input is not supported"}})))
    say(chat, "What is this?", attach(chat, PNG, "plan.png"))
    say(chat, "Never mind")
    assert [event["noticeKind"] for event in chat.events("system_notice")] == ["images_unseen"]
    assert [ENCODED in request.text for request in model.turns()] == [True, False, False]
    assert "You can't see it" in model.turns()[1].text


def test_a_steer_with_an_attachment_runs_next_and_outlasts_a_stop(embedded, model):
    chat = Personal(embedded)
    chat.begin(model)
    assert chat.call("chat.steer", {"attachments": [attach(chat, PNG, "a.png")]})["deliveryState"] == "queued"
    stopped = chat.call("chat.interrupt")
    (restored,) = chat.call("chat.restoreCancelledQueue", {"recoveryId": stopped["recoveryId"]})["messages"]
    assert (chat.ending(restored["turnId"]), ENCODED in model.turns()[-1].text) == ("completed", True)
