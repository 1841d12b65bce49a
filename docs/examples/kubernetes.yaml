# kubectl create configmap warren-scenarios --from-file=scenarios/
# kubectl apply -f kubernetes.yaml && kubectl wait --for=condition=complete --timeout=1h job/warren
# Then, wherever the claim warren-results is mounted: warren merge /results/shard-*.json
apiVersion: batch/v1
kind: Job
metadata:
  name: warren
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: warren
          image: golang:1.26
          command:
            - sh
            - -c
            # Kubernetes counts from 0, and --shard from 1. Exit codes 1 and 3 are left for the merge to judge.
            - |
              go install github.com/warren/warren/cmd/warren@latest || exit
              shard=$((JOB_COMPLETION_INDEX + 1))
              warren run /scenarios/*.yaml --seeds 100000 --shard "$shard/4" --out "/results/$shard" --json > "/results/shard-$shard.json" || test $? -ne 2
          resources:
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: scenarios, mountPath: /scenarios}
            - {name: results, mountPath: /results}
      volumes:
        - name: scenarios
          configMap: {name: warren-scenarios}
        # It must allow ReadWriteMany.
        - name: results
          persistentVolumeClaim: {claimName: warren-results}
