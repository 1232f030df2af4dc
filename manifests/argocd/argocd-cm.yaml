# Health checks for Argo CD, as a patch to its settings:
#   kubectl -n argocd patch configmap argocd-cm --patch-file manifests/argocd/argocd-cm.yaml
# They use none of Lua's standard libraries, which Argo CD withholds by default.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.projectrun.dev_ProjectRun: &phases |
    local status = obj.status or {}
    if status.phase == nil then
      return { status = "Progressing", message = "Waiting for the operator" }
    end

    local message = status.reason or status.phase
    if status.message ~= nil and status.message ~= "" then
      message = message .. ": " .. status.message
    end

    -- An ending is final, whatever was edited after it.
    local endings = { Succeeded = "Healthy", Failed = "Degraded", Cancelled = "Degraded" }
    if endings[status.phase] ~= nil then
      return { status = endings[status.phase], message = message }
    end
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator" }
    end
    if status.phase == "Suspended" then
      return { status = "Suspended", message = message }
    end
    return { status = "Progressing", message = message }
  resource.customizations.health.projectrun.dev_RunSweep: *phases
  resource.customizations.health.projectrun.dev_RunViewer: |
    local status = obj.status or {}
    if status.phase == nil or status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator" }
    end

    -- Expiring is what the viewer was asked to do, so it must not hold up the application.
    local health = { Ready = "Healthy", Expired = "Healthy", Failed = "Degraded" }
    return { status = health[status.phase] or "Progressing", message = status.message or status.phase }
