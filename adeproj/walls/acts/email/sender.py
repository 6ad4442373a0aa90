import smtplib
import ssl
from contextlib import closing, suppress
from email import policy as formats
from email.header import Header
from email.message import EmailMessage
from email.utils import formataddr, formatdate, make_msgid

from adeproj.core.text import shorten
from adeproj.walls.acts.base import NotSent
from adeproj.walls.acts.email import Email, MailServer, mail_server
from adeproj.walls.models import Policy

TIMEOUT_SECONDS = 30


def send(email: Email, policy: Policy) -> str:
    server = mail_server()
    message = _message(email, server)
    with closing(_connected(server)) as smtp:
        try:
            refused = smtp.sendmail(server.from_address, email.to, message)
        except smtplib.SMTPRecipientsRefused as error:
            raise NotSent(f"The mail server refused {', '.join(error.recipients)}.") from None
        except (smtplib.SMTPSenderRefused, smtplib.SMTPHeloError, smtplib.SMTPDataError) as error:
            if error.smtp_code < 400:  # not an answer that can be understood
                raise
            raise NotSent(f"The mail server refused it: {_cause(error)}") from None
        with suppress(OSError):
            smtp.quit()
    return f"The mail server refused {', '.join(refused)}, and took it for the others." if refused else ""


def _connected(server: MailServer) -> smtplib.SMTP:
    try:
        smtp = (
            smtplib.SMTP_SSL(server.host, server.port, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context())
            if server.security == "tls"
            else smtplib.SMTP(server.host, server.port, timeout=TIMEOUT_SECONDS)
        )
        if server.security == "starttls":
            smtp.starttls(context=ssl.create_default_context())
        if server.user:
            smtp.login(server.user, server.password)
    except (OSError, UnicodeError) as error:
        raise NotSent(f"The mail server at {server.host}:{server.port} can't be used: {_cause(error)}") from None
    return smtp


def _cause(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPResponseException):
        said = error.smtp_error
        return shorten(f"{error.smtp_code} {said if isinstance(said, str) else said.decode(errors='replace')}", 200)
    return "the user or password is not ASCII." if isinstance(error, UnicodeError) else shorten(str(error), 200)


def _message(email: Email, server: MailServer) -> bytes:
    message = EmailMessage(formats.SMTP.clone(refold_source="none"))
    message["From"] = formataddr((server.from_name, server.from_address))
    message["To"] = ", ".join(email.to)
    # Set as usual, a subject that looks like an encoded word would be decoded, and leave as other words.
    plain = email.subject.isascii() and email.subject.isprintable() and "=?" not in email.subject
    message.set_raw("Subject", email.subject if plain else Header(email.subject, "utf-8").encode())
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=server.from_address.partition("@")[2])
    message.set_content(email.body, cte="quoted-printable")
    return message.as_bytes()
