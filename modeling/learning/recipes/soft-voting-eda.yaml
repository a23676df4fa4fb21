extends: soft-voting
description: Soft voting, with smaller classes grown by EDA inside each fold.
paper: Fieri and Suhartono 2023
thesaurus: wordnet
defaults: {balance: eda}
