"""The client of the Hugging Face hub, from which backbones are downloaded."""

from types import ModuleType

_LONGEST_TIMEOUT_S = 24 * 3600


def hub_client() -> ModuleType:
    """Call it before a download, also one that timm makes."""
    import huggingface_hub
    from huggingface_hub import constants

    # A huge HF_HUB_ETAG_TIMEOUT is how people say "never", but over 24 days overflows its HTTP library.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT_S)
    return huggingface_hub
