for epoch in $(seq "$1"); do
  echo "epoch $epoch of $1" | tee -a progress.txt
done
