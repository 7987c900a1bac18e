"""The one kind of error that is shown to people as it is."""


class LesError(ValueError):
    """A problem the user can mend. Its message names the cause and the way out."""


class DownloadError(LesError):
    """Something that is needed could not be fetched."""


class ImpossibleSetting(LesError):
    def __str__(self) -> str:
        setting, reason = self.args
        return f"Impossible setting{' for ' * bool(setting)}{setting.replace('_', ' ')}: {reason}."
