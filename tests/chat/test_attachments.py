import base64
import io

import pytest
from PIL import Image

from adeproj.chat.attachments.sniffing import sniff
from adeproj.commands.dispatch import dispatch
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
        (lambda: upload(b"PK\x03\x04\0\0", "a.zip"), "a.zip is neither"),
        (lambda: upload("Blåbær".encode("utf-16"), "wide.txt"), "save it as UTF-8"),
        (lambda: upload("Blåbær".encode("cp1252"), "old.txt"), "save it as UTF-8"),
        (lambda: upload(b"<html>", "a.png") | {"mime": "image/png"}, "is no image"),
        (lambda: {"data": "not base64!"}, "not base64"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(owner, args, cause):
    assert cause in save(owner, **args())


def test_a_text_file_reads_the_same_with_a_bom_and_windows_line_ends():
    assert sniff("\ufeffBlåbær\r\nsyltetøy\r\n".encode(), "a") == sniff("Blåbær\nsyltetøy\n".encode(), "a")


def test_a_photo_reaches_the_model_upright_small_and_without_its_metadata():
    (exif := Image.Exif())[0x0112] = 6
    photo = sniff(picture("JPEG", (4000, 1000), exif=exif), "a")
    shown = Image.open(io.BytesIO(photo.rendition))
    assert (shown.size, dict(shown.getexif()), photo.rendition_type) == ((500, 2000), {}, "image/jpeg")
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
    assert b"69,39N" not in (photo.rendition or photo.image)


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
