import logging
import traceback

OWN_PACKAGES = frozenset({"adeproj", "cto", "linear", "personalchats", "sync"})


class BodilessFormatter(logging.Formatter):
    """Keeps what people and models wrote out of the log.

    An exception's text, and whatever a library interpolates into its own messages, can quote a prompt. So an
    exception is logged as its type and its frames, and a library's record as the place that wrote it.
    """

    def format(self, record: logging.LogRecord) -> str:
        if record.name.partition(".")[0] in OWN_PACKAGES:
            message = record.getMessage()
        else:
            message = f"{record.msg if record.args else 'reported a problem'} ({record.module}:{record.lineno})"
        lines = [f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"]
        error = record.exc_info[1] if record.exc_info else None
        while error is not None:
            lines += ["".join(traceback.format_tb(error.__traceback__)).rstrip(), type(error).__qualname__]
            error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
        return "\n".join(lines)
