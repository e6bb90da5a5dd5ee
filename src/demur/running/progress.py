"""How long jobs tell their caller what is happening."""

import logging


class Progress:
    """Shows nothing, and sends notices to the `demur` logger. The command line has its own."""

    def start(self, stage: str, total: int, done: int = 0) -> None:
        """A stage begins, of which `done` steps were done by an earlier command."""

    def advance(self, stage: str, steps: int = 1) -> None:
        """More of a stage is done. Stages that were never started are ignored."""

    def notice(self, text: str) -> None:
        logging.getLogger("demur").info(text)
