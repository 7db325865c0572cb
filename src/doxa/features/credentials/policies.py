"""An erased Person's tokens go with them."""

from doxa.features.credentials.tokens import RUN_TOKEN, SPEAKER_TOKEN
from doxa.txn.draft import Draft
from doxa.txn.erasure import Erasure
from doxa.txn.policy import Policy


def erase_tokens(draft: Draft, erasure: Erasure) -> None:
    for person in erasure.people:
        for token in draft.log.records(RUN_TOKEN, person):
            erasure.remove(token)
    tokens = draft.log.records(SPEAKER_TOKEN)
    for token in tokens:
        if token.speaker in erasure.people:
            erasure.remove(token)
        elif erasure.shows_in(token.body["label"]):
            erasure.replace(token, token.body | {"label": ""})
    if tokens and all(t.speaker in erasure.people for t in tokens) and not draft.settings.api_token:
        erasure.warnings.append(
            "No speaker token is left, so a server on loopback asks for none. Create another."
        )


POLICY = Policy(erase=erase_tokens)
