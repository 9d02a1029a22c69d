// Where ranks and threads run.
