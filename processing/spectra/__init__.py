"""Tables, instrument files and libraries of spectra."""
