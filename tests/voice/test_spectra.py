import kaldi_native_fbank
import numpy as np
import pytest
from scipy.fft import dct
from scipy.signal import sawtooth

from visavox.demo.voices import speech
from visavox.voice.cosines import kaldi_log_energies
from visavox.voice.pitch import track_pitch
from visavox.voice.spectra import BIN_HZ, cosine_basis, deltas, filter_bank, power_spectra
from visavox.voice.speech import VOICED


def test_filter_banks_agree_with_kaldi():
    samples = speech(0, seconds=6).samples * 32768  # more than one block of frames
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, "hamming", 80
    kaldi = kaldi_native_fbank.OnlineFbank(options)
    kaldi.accept_waveform(16_000, samples.tolist())
    kaldi.input_finished()
    expected = [kaldi.get_frame(index) for index in range(kaldi.num_frames_ready)]
    np.testing.assert_allclose(kaldi_log_energies(power_spectra(samples)), expected, atol=2e-3)


def test_cepstra_agree_with_scipy():
    energies = np.random.default_rng(0).normal(size=(5, 32))
    np.testing.assert_allclose(energies @ cosine_basis(32, 18), dct(energies, norm="ortho")[:, :18], atol=1e-6)


def test_deltas_are_least_squares_slopes():
    features = np.random.default_rng(0).normal(size=(9, 3))
    np.testing.assert_allclose(deltas(features)[4], np.polyfit(np.arange(5), features[2:7], 1)[0])


def test_a_warp_hears_a_tone_as_a_higher_one():
    warped, plain = filter_bank(64, 60, 7600, warp=1.1), filter_bank(64, 60, 7600)
    np.testing.assert_allclose(warped[BIN_HZ == 1250], plain[BIN_HZ == 1375], atol=1e-5)


@pytest.mark.parametrize("pitch_hz", [70, 110, 185, 300, 440])
def test_pitch_of_a_sawtooth(pitch_hz):
    samples = sawtooth(2 * np.pi * pitch_hz * np.arange(8000) / 16_000).astype(np.float32)
    found_hz, periodicity = track_pitch(samples)
    assert np.median(found_hz) == pytest.approx(pitch_hz, rel=0.01)
    assert np.median(periodicity) > VOICED


@pytest.mark.parametrize("length", [400, 559, 560, 561, 16_003, 82_320])
def test_pitch_and_spectra_share_their_frames(length):
    samples = np.random.default_rng(length).standard_normal(length, np.float32)
    assert len(track_pitch(samples)[0]) == len(power_spectra(samples))
