"""The published models that the voice can use."""

from visavox.core.model_files import PinnedFile, hub_url


def _on_hub(title: str, repository: str, revision: str, file: str, sha256: str) -> PinnedFile:
    return PinnedFile(title, file.rpartition("/")[2], hub_url(repository, revision, file), sha256)


CAMPPLUS = _on_hub(
    "the CAM++ voice model",
    "csukuangfj/speaker-embedding-models",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)
SILERO = PinnedFile(
    "the Silero speech detector",
    "silero_vad.onnx",
    "https://raw.githubusercontent.com/snakers4/silero-vad/7e30209a3e901f9842f81b225f3e93d8199902b1"
    "/src/silero_vad/data/silero_vad.onnx",
    "1a153a22f4509e292a94e67d6f9b85e8deb25b4988682b7e174c65279d8788e3",
)
MOONSHINE = tuple(
    _on_hub(
        f"the Moonshine speech recogniser's {part}",
        "onnx-community/moonshine-tiny-ONNX",
        "a6da1241cd305dcd64eab1edbd615f2bb9aabb95",
        file,
        sha256,
    )
    for part, file, sha256 in (
        (
            "encoder",
            "onnx/encoder_model_quantized.onnx",
            "c6fc4b7bc5af75c0591fd157a1f3829b533d18e9769a888fd95a62e470dd4f4a",
        ),
        (
            "decoder",
            "onnx/decoder_model_merged_quantized.onnx",
            "eed87831c3a6103534aae7d47a5d485025c659a1323901513961c39fe8a1a367",
        ),
        ("vocabulary", "tokenizer.json", "7b913404bdd039af4756783218af4440bc07fb7d6d8258d677e34f95b3ec416f"),
    )
)
FILES = (CAMPPLUS, SILERO, *MOONSHINE)

# Fetched only when asked for by name.
WESPEAKER = _on_hub(
    "the WeSpeaker voice model",
    "Wespeaker/wespeaker-voxceleb-resnet34-LM",
    "f0c48c298fd835726c27956a5d617bad7115627e",
    "voxceleb_resnet34_LM.onnx",
    "7bb2f06e9df17cdf1ef14ee8a15ab08ed28e8d0ef5054ee135741560df2ec068",
)
