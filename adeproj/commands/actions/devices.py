import segno
from pydantic import Field

from adeproj.accounts import devices, pairing, tokens
from adeproj.accounts.models import Device, User
from adeproj.commands.registry import runtime_command
from adeproj.core.address import server_url
from adeproj.core.wire import Args, RowId, Timestamp, Wire


class DeviceRow(Wire):
    id: int
    kind: Device.Kind
    name: str
    created_at: Timestamp
    last_seen_at: Timestamp | None
    """To within five minutes."""


class DeviceList(Wire):
    devices: list[DeviceRow]


class OfDevice(Args):
    id: RowId


class CreateToken(Args):
    name: str = Field("", max_length=100)


class NewToken(Wire):
    token: str


class Pairing(Wire):
    code: str
    url: str
    qr: list[str]
    """The URL as a QR code, row by row, with `1` for a dark square."""
    expires_at: Timestamp


@runtime_command("devices.list", repeatable=True)
def list_devices(user: User, args: Args) -> DeviceList:
    """Your tokens, browsers and phones."""
    return DeviceList(devices=[DeviceRow.model_validate(row, from_attributes=True) for row in devices.devices_of(user)])


@runtime_command("devices.revoke")
def revoke_device(user: User, args: OfDevice) -> DeviceList:
    """End a device's access at once, on its open sockets too."""
    devices.revoke_one(user, args.id)
    return list_devices(user, Args())


@runtime_command("devices.createToken", secret=True)
def create_token(user: User, args: CreateToken) -> NewToken:
    """A token that acts as you. It is not shown again."""
    return NewToken(token=tokens.create_token(user, args.name))


@runtime_command("devices.startPairing", secret=True)
def start_pairing(user: User, args: Args) -> Pairing:
    """A code that signs one device in as you, within ten minutes."""
    code, expires_at = pairing.start(user)
    url = f"{server_url()}/pair#{code}"
    qr = ["".join(map(str, row)) for row in segno.make_qr(url, error="m").matrix]
    return Pairing(code=code, url=url, qr=qr, expires_at=expires_at)
