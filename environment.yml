# All that building the library, the tool and the Python package needs, without root. docs/installing.md has the commands.
name: mixden
channels:
  - conda-forge
  - nodefaults
dependencies:
  - binutils
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - pkg-config
  # The library and the tool
  - cli11
  - eigen
  - fmt
  - hdf5
  - howardhinnant_date
  - libboost-devel
  - libhwy
  - libiconv
  - libonnx
  - libprotobuf
  - libutf8proc
  - libzip
  - nlohmann_json
  - tbb-devel
  - xxhash
  - zlib
  # Parquet and Arrow files
  - libarrow
  - libparquet
  # The Python package
  - python >=3.11
  - pip
  - pybind11
  - scikit-build-core
  - numpy
  - scikit-learn >=1.6
