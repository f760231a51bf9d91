name: morpion
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anywidget>=0.9.13
  - beautifulsoup4>=4.12
  - clingo>=5.7,<6
  - filelock>=3.30
  - jupyterlab>=4.2,<5
  - markdown-it-py>=3,<5
  - markdownify>=1.1,<2
  - matplotlib-base>=3.11,<4
  - nbconvert-core>=7.14
  - numba>=0.61
  - numpy>=2.0,<3
  - pandas>=3.0,<4
  - papermill>=2.6,<3
  - pillow>=10
  - psutil>=5.9
  - pytorch-cpu>=2.7,<3
  - pyyaml>=6
  - safetensors>=0.5
  - scipy>=1.15,<2
  - seaborn>=0.13.2
  - tqdm>=4.66,<5
  - pip
  - pip:
      - --editable .  # It brings mdit-py-plugins, which conda-forge may have too old.
variables:
  OMP_WAIT_POLICY: passive  # For notebooks that import torch before morpion_lib.
