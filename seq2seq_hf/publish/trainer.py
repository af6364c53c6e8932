"""A plain `Seq2SeqTrainer` that is careful in what it uploads."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers import Seq2SeqTrainer

from seq2seq_hf.errors import UserError
from seq2seq_hf.publish.repository import push
from seq2seq_hf.store.facts import Facts


class RnnTrainer(Seq2SeqTrainer):
    """Uploads as `push` does. The stock Trainer uploads all of `output_dir`, with a pickle of its arguments."""

    def init_hf_repo(self, *_: Any, **__: Any) -> None:
        """The repository is made with the first upload."""
        self.push_in_progress = None

    def push_to_hub(  # type: ignore[override]
        self,
        commit_message: str | None = None,
        *,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        overwrite: bool = False,
        **_: Any,
    ) -> str | None:
        """Upload the model and its tokenizer to `hub_model_id`: privately, unless that is turned off."""
        if self.processing_class is None:
            raise UserError("A model is uploaded with its tokenizer. Pass that to the trainer as processing_class.")
        arguments = self.args
        public = (arguments.hub_private_repo if private is None else private) is False
        with tempfile.TemporaryDirectory() as directory:
            self.save_model(directory, _internal_call=True)
            if not self.is_world_process_zero():
                return None
            model: Any = self.model
            with suppress(UserError):  # if the base model cannot be found, the config still has its data's terms
                Facts(**Facts.inherited_from(model.name_or_path)).write(Path(directory))
            return push(
                Path(directory),
                arguments.hub_model_id or Path(arguments.output_dir or "").resolve().name,
                public=public,
                overwrite=overwrite,
                token=token or arguments.hub_token,
                revision=revision or arguments.hub_revision,
                message=commit_message,
            )

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.args.hub_strategy != "end":
            self.push_to_hub(f"Training in progress, step {self.state.global_step}")
